import { useEffect, useState } from "react";
import { call, nodePath, type Refusal, withQuery } from "../api";
import { number, plural } from "../format";
import { useAction, useLive, useResource, useSettled } from "../live";
import { Button, Callout, Empty, Segments } from "../parts/bits";
import type { Draft, Overview, Placed } from "../types";
import { useChange } from "../undo";
import { BriefText } from "./BriefText";
import { Gate, LastSigned, Receipt } from "./Gate";
import { Intent, useTypedIntent } from "./Intent";
import { PinNotices } from "./PinNotices";
import { SessionPicker } from "./SessionPicker";

const USUAL_BUDGET = 32000;
const LEAST_BUDGET = 600;
const PLACED: Record<string, string> = { pin: "Pinned.", drop: "Dropped." };
const FORMS = ["document", "plain text"] as const;

/** A choice that outlasts a change of view and a reload, but not the tab: a new one starts from the defaults. */
function useTabChoice(name: string, initial: string) {
  const [value, setValue] = useState(() => sessionStorage.getItem(name) ?? initial);
  useEffect(() => sessionStorage.setItem(name, value), [name, value]);
  return [value, setValue] as const;
}

export function Handoff({ overview }: { overview: Overview }) {
  const [session, setSession] = useTabChoice("hand-off session", "");
  const [wanted, setWanted] = useTabChoice("hand-off budget", String(USUAL_BUDGET));
  const budget = useSettled(wanted, 200);
  // The brief changes only when the person does something, never under their eyes while they read it.
  const answer = useResource<Draft>(withQuery("/handoffs/draft", { budget, session }), { held: true });
  const { data: draft, error } = answer;
  const { connected, refresh } = useLive();
  const { run, busy } = useAction();
  const { isUnsaved } = useTypedIntent(draft);
  const isCurrent = answer.current && !error && wanted === budget;
  const isBehind = useSettled(isCurrent && !busy && draft?.version !== overview.version, 400) && isCurrent;
  const isStale = isBehind || Boolean(error) || !connected;

  const sign = ({ fingerprint, brief }: Draft) =>
    run(async () => {
      await call("POST", "/handoffs", { fingerprint, budget, session });
      setSession(brief.session); // once it is handed off, the default may be another
    });
  return (
    <div className="page wide handoff">
      <div className="stack">
        <SessionPicker overview={overview} shown={draft?.brief.session ?? session} onPick={setSession} />
        {draft ? <BriefCard draft={draft} error={error} isBehind={isBehind} /> : <NoBrief error={error} />}
      </div>

      <div className="stack controls">
        <Intent draft={draft} isCurrent={answer.current} />
        {draft && (
          <section className="card padded stack" aria-label="Checks">
            <h3>Checks</h3>
            <Gate draft={draft} isStale={isStale} />
            {draft.signed ? (
              <Receipt signed={draft.signed} />
            ) : (
              <Button
                look="primary"
                onClick={() => sign(draft)}
                disabled={busy || isUnsaved || !isCurrent || isStale || draft.secrets.length > 0}
              >
                {isUnsaved ? "Save the intent first" : "Confirm and sign"}
              </Button>
            )}
            {(isStale || draft.secrets.length > 0) && <Button onClick={refresh}>Check again</Button>}
            {!draft.signed && isCurrent && <LastSigned />}
          </section>
        )}
        <section className="card padded stack">
          <label className="field">
            <span>
              Budget <span className="faint">{number(Number(wanted))} bytes</span>
            </span>
            <input
              type="range"
              min={LEAST_BUDGET}
              max={USUAL_BUDGET}
              step={100}
              value={wanted}
              onChange={(event) => setWanted(event.target.value)}
            />
          </label>
          {draft && <p className="faint">{whatIsLeftOut(draft)}</p>}
        </section>
      </div>
    </div>
  );
}

function whatIsLeftOut({ brief }: Draft): string {
  if (brief.left_out) return `${plural(brief.left_out, "passage")} left out, which the agent can search for.`;
  return "No passage is left out.";
}

function NoBrief({ error }: { error?: Refusal }) {
  const { refresh } = useLive();
  if (!error) {
    return (
      <Empty title="Catching up">The transcripts are read to their end, and the vault is scanned for secrets.</Empty>
    );
  }
  const title = error.status === 404 ? "Nothing to hand off yet" : "The brief cannot be shown";
  return (
    <Empty title={title} action={<Button onClick={refresh}>Look again</Button>}>
      {error.message}
    </Empty>
  );
}

function BriefCard({ draft, error, isBehind }: { draft: Draft; error?: Refusal; isBehind: boolean }) {
  const [form, setForm] = useState<(typeof FORMS)[number]>("document");
  const { refresh } = useLive();
  const { change, busy } = useChange();
  const onPlace = ({ id, passage }: Pick<Placed, "id" | "passage">, placement: string) =>
    change("PUT", nodePath(id, "/placement"), { placement, passage }, PLACED[placement] ?? "Left to the brief.");
  const dropped = draft.placed.filter((each) => each.placement === "drop");
  return (
    <section className="card" aria-label="Brief">
      <header>
        <h3>What the next agent will read</h3>
        <Segments label="Show as" options={FORMS} value={form} onChange={setForm} />
        <span className="size">
          <meter aria-label="Bytes used" value={draft.bytes} max={draft.budget} />
          {number(draft.bytes)} of {number(draft.budget)} bytes
        </span>
      </header>
      {error && <Callout tone="bad">{error.message}</Callout>}
      {isBehind && (
        <Callout tone="warn" action={<Button onClick={refresh}>Show the new brief</Button>}>
          The vault has changed since this brief was drawn up.
        </Callout>
      )}
      <PinNotices draft={draft} isBusy={busy} onUnpin={(pin) => onPlace(pin, "")} />
      <BriefText brief={draft.brief} isPlain={form === "plain text"} isBusy={busy} onPlace={onPlace} />
      {dropped.length > 0 && (
        <footer className="dropped">
          <h4>
            Dropped by you <span className="faint">The words stay in the vault, and so in the hand-off's tag.</span>
          </h4>
          {dropped.map((each) => (
            <p key={each.id + each.passage}>
              <s>{each.title}</s>
              <Button disabled={busy} onClick={() => onPlace(each, "")}>
                Restore
              </Button>
            </p>
          ))}
        </footer>
      )}
    </section>
  );
}
