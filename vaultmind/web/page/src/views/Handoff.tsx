import { useEffect, useState } from "react";
import { call, place, withQuery } from "../api";
import { number, plural } from "../format";
import { useAction, useLive, useResource, useSettled } from "../live";
import { Button, Callout, Command, Empty, Form, Segments, TextBox } from "../parts/bits";
import type { Draft, Overview, Signed } from "../types";
import { BriefText } from "./BriefText";
import { SessionSelect } from "./Filters";
import { Gate } from "./Gate";

const USUAL_BUDGET = 32000;
const LEAST_BUDGET = 600;

export function Handoff({ overview }: { overview: Overview }) {
  const [wanted, setWanted] = useState(USUAL_BUDGET);
  const [session, setSession] = useState("");
  const budget = useSettled(wanted, 200);
  // The brief changes only when the person does something, never under their eyes while they read it.
  const { acted: redraw } = useLive();
  const [isIntentUnsaved, setIntentUnsaved] = useState(false);
  const path = withQuery("/handoffs/draft", { budget, session });
  const { data: draft, error, current } = useResource<Draft>(path, { held: true });
  const [signed, setSigned] = useState<Signed & { fingerprint: string }>();
  const { run, busy } = useAction();
  const isBehind = useSettled(draft && current && !busy && draft.vault_commit !== overview.commit, 400);

  if (!draft) {
    return error ? (
      <Empty title="Nothing to hand off yet" action={<Button onClick={redraw}>Look again</Button>}>
        {error.message}
      </Empty>
    ) : (
      <Empty title="Catching up">The transcripts are read to their end, and the vault is scanned for secrets.</Empty>
    );
  }

  const { fingerprint } = draft;
  const sign = () =>
    run(async () =>
      setSigned({ ...(await call<Signed>("POST", "/handoffs", { fingerprint, budget, session })), fingerprint }),
    );
  const dropped = draft.placed.filter((each) => each.placement === "drop");
  return (
    <div className="page wide handoff">
      <section className="card" aria-label="Brief">
        <header>
          <h3>What the next agent will read</h3>
          <span className="size">
            <meter aria-label="Bytes used" value={draft.bytes} max={draft.budget} />
            {number(draft.bytes)} of {number(draft.budget)} bytes
          </span>
        </header>
        {error && <Callout tone="bad">{error.message}</Callout>}
        {isBehind && (
          <Callout tone="warn" action={<Button onClick={redraw}>Show the new brief</Button>}>
            The vault has changed since this brief was drawn up.
          </Callout>
        )}
        <BriefText draft={draft} onPlace={(item, placement) => run(() => place(item.id, placement, item.passage))} />
        {dropped.length > 0 && (
          <footer className="dropped">
            <h4>Dropped by you</h4>
            {dropped.map(({ id, passage, title }) => (
              <p key={id + passage}>
                <s>{title}</s>
                <Button onClick={() => run(() => place(id, "", passage))}>Restore</Button>
              </p>
            ))}
          </footer>
        )}
      </section>

      <div className="stack">
        <Intent
          key={draft.intent?.id}
          onUnsaved={setIntentUnsaved}
          draft={draft}
          onSave={(text) => run(() => call("POST", "/intents", { text }))}
        />
        <section className="card padded stack" aria-label="Checks">
          <h3>Checks</h3>
          <Gate draft={draft} />
          {signed?.fingerprint === fingerprint ? (
            <Receipt signed={signed} />
          ) : (
            <Button
              look="primary"
              onClick={sign}
              disabled={busy || isIntentUnsaved || !current || wanted !== budget || draft.secrets.length > 0}
            >
              {isIntentUnsaved ? "Save the intent first" : "Confirm and sign"}
            </Button>
          )}
          {signed && signed.fingerprint !== fingerprint && (
            <p className="soft">
              Signed before the last change: <code>{signed.tag}</code>
            </p>
          )}
          {draft.secrets.length > 0 && <Button onClick={redraw}>Scan again</Button>}
        </section>
        <section className="card padded stack">
          <label className="field">
            <span>
              Budget <span className="faint">{number(wanted)} bytes</span>
            </span>
            <input
              type="range"
              min={LEAST_BUDGET}
              max={USUAL_BUDGET}
              step={100}
              value={wanted}
              onChange={(event) => setWanted(event.target.valueAsNumber)}
            />
          </label>
          <SessionSelect overview={overview} value={session} onChange={(event) => setSession(event.target.value)}>
            <option value="">Follow the latest session</option>
          </SessionSelect>
          <p className="faint">
            {draft.brief.left_out
              ? `${plural(draft.brief.left_out, "passage")} left out, which the agent can search for.`
              : "Everything fits."}
          </p>
        </section>
      </div>
    </div>
  );
}

function Intent(props: { draft: Draft; onSave(text: string): void; onUnsaved(isUnsaved: boolean): void }) {
  const {
    draft: { intent },
    onSave,
    onUnsaved,
  } = props;
  const [text, setText] = useState(intent?.text ?? "");
  const isStated = intent && !intent.flags.includes("ai-detected");
  const isChanged = text.trim() !== (intent?.text ?? "");
  useEffect(() => onUnsaved(isChanged && text.trim() !== ""), [isChanged, text, onUnsaved]);
  const hint = isStated ? "In your own words. Retype it if it has changed." : "Detected, and not yet confirmed by you.";
  return (
    <Form className="card padded stack" onSave={() => onSave(text)}>
      <h3>Current intent</h3>
      <TextBox
        aria-label="Current intent"
        placeholder="What should the next agent be after?"
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <div className="actions">
        {(isChanged || !isStated) && (
          <Button type="submit" disabled={!text.trim()}>
            {isChanged || !intent ? "Save intent" : "Confirm intent"}
          </Button>
        )}
        {!isChanged && <span className="faint">{intent ? hint : "Optional. It leads the brief."}</span>}
      </div>
    </Form>
  );
}

function Receipt({ signed }: { signed: Signed }) {
  const clients = Object.keys(signed.commands);
  const [client, setClient] = useState(clients[0] ?? "");
  return (
    <div className="receipt stack">
      <h3>Signed and verified</h3>
      <code title={`${signed.signer}\n${signed.key}`}>{signed.tag}</code>
      <p className="soft">To start the next agent on it:</p>
      <Segments label="Next agent" options={clients} value={client} onChange={setClient} />
      <Command>{signed.commands[client] ?? ""}</Command>
    </div>
  );
}
