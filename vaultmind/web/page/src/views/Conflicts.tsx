import { useState } from "react";
import { call } from "../api";
import { plural } from "../format";
import { useAction, useResource } from "../live";
import { Button, Callout, Empty, Form, Segments, TextBox, TypeLabel } from "../parts/bits";
import type { Conflict, Hunk } from "../types";

const SIDES = ["ours", "theirs", "both"] as const;
type Side = (typeof SIDES)[number];

export function Conflicts() {
  const { data: conflicts, error } = useResource<Conflict[]>("/conflicts");
  // A text that is being typed stays on the page, even if someone else settles its conflict meanwhile.
  const [typed, setTyped] = useState<Record<string, { conflict: Conflict; text: string } | undefined>>({});
  if (!conflicts) return error ? <Callout tone="bad">{error.message}</Callout> : null;
  const all = [...conflicts, ...Object.values(typed).flatMap((draft) => draft?.conflict ?? [])];
  const shown = [...new Map(all.map((conflict) => [conflict.node.id, conflict])).values()];
  if (!shown.length) {
    return (
      <Empty title="No conflicts">
        When you and a teammate change the same lines of a node, `git vault sync` keeps both, and you choose here.
      </Empty>
    );
  }
  return (
    <div className="page">
      <header className="page-head">
        <h2>{plural(shown.length, "conflict")}</h2>
        <p className="soft">
          These stay out of the brief until settled. The result is scanned for secrets, then saved.
        </p>
      </header>
      {shown.map((conflict) => (
        <Settlement
          key={conflict.node.id + conflict.revision}
          conflict={conflict}
          text={typed[conflict.node.id]?.text}
          onText={(text) =>
            setTyped((drafts) => ({ ...drafts, [conflict.node.id]: text === undefined ? text : { conflict, text } }))
          }
        />
      ))}
    </div>
  );
}

function Settlement({ conflict, text, onText }: { conflict: Conflict; text?: string; onText(text?: string): void }) {
  const { node, hunks, revision } = conflict;
  const [choices, setChoices] = useState<(Side | undefined)[]>(hunks.map(() => undefined));
  const { run, busy } = useAction();
  const isTyping = text !== undefined;
  const open = choices.filter((choice) => !choice).length;
  const save = async () => {
    const outcome = isTyping || !hunks.length ? { text: text ?? node.text } : { choices };
    const settle = () => call("POST", `/conflicts/${encodeURIComponent(node.id)}`, { ...outcome, revision });
    if (await run(settle, "Settled.")) onText();
  };
  return (
    <Form className="card conflict" onSave={save} aria-label={node.title}>
      <header>
        <h3>
          <TypeLabel type={node.type} /> {node.title}
        </h3>
        <code className="faint">{node.short_id}</code>
      </header>
      {isTyping && <TextBox aria-label="Settled text" value={text} onChange={(event) => onText(event.target.value)} />}
      {!isTyping && !hunks.length && <pre className="context">{node.text}</pre>}
      {!isTyping &&
        hunks.map((hunk, index) => (
          <Sides
            key={index}
            hunk={hunk}
            choice={choices[index]}
            onChoose={(side) => setChoices(choices.with(index, side))}
          />
        ))}
      <footer className="actions">
        <Button type="submit" look="primary" disabled={busy || (!isTyping && open > 0)}>
          Settle
        </Button>
        <Button onClick={() => onText(isTyping ? undefined : node.text)}>
          {isTyping ? "Cancel" : "Edit the text"}
        </Button>
        {!isTyping && open > 0 && <span className="faint">{plural(open, "choice")} left</span>}
      </footer>
    </Form>
  );
}

/** The words between what the two texts start and end with are marked. */
function Difference({ text, other }: { text: string; other: string }) {
  const [own, theirs] = [text.split(/(\s+)/), other.split(/(\s+)/)];
  const shortest = Math.min(own.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < shortest && own[start] === theirs[start]) start++;
  while (start + end < shortest && own.at(-1 - end) === theirs.at(-1 - end)) end++;
  if (!text) return <pre className="faint">(removed)</pre>;
  return (
    <pre dir="auto">
      {own.slice(0, start).join("")}
      <mark>{own.slice(start, own.length - end).join("")}</mark>
      {own.slice(own.length - end).join("")}
    </pre>
  );
}

function Sides({ hunk, choice, onChoose }: { hunk: Hunk; choice?: Side; onChoose(side: Side): void }) {
  return (
    <section className="hunk">
      {hunk.before && <pre className="context">{hunk.before}</pre>}
      <div className="sides">
        {(["ours", "theirs"] as const).map((side) => (
          <div key={side} className={choice && (choice === side || choice === "both" ? "kept" : "lost")}>
            <h4>
              {side} <span className="faint">{hunk[`${side}_by`]}</span>
            </h4>
            <Difference text={hunk[side]} other={hunk[side === "ours" ? "theirs" : "ours"]} />
          </div>
        ))}
      </div>
      <div className="actions">
        <span className="faint">Keep</span>
        <Segments label="Keep" options={SIDES} value={choice} onChange={onChoose} />
      </div>
      {hunk.after && <pre className="context">{hunk.after}</pre>}
    </section>
  );
}
