import { useState } from "react";
import { call, nodePath } from "../api";
import { useDraft } from "../drafts";
import { plural } from "../format";
import { useAction, useResource } from "../live";
import { Button, Callout, Empty, Form, Segments, TextBox, TypeLabel } from "../parts/bits";
import type { Conflict, Detail, Hunk } from "../types";

const SIDES = ["ours", "theirs", "both"] as const;
type Side = (typeof SIDES)[number];

/** A text that is being typed, and the revision of the node that the person had seen. */
interface Typed {
  text: string;
  revision: string;
}

export function Conflicts() {
  const { data: conflicts, error, current } = useResource<Conflict[]>("/conflicts");
  const [typed = {}, setTyped] = useDraft<Record<string, Typed | undefined>>("conflicts");
  const keep = (id: string, draft?: Typed) => {
    const all = { ...typed, [id]: draft };
    setTyped(Object.values(all).some(Boolean) ? all : undefined);
  };
  if (!conflicts && !error) return null;
  // A text that is being typed stays on the page, even if someone else settles its conflict meanwhile.
  const ids = [...new Set([...(conflicts ?? []).map(({ node }) => node.id), ...Object.keys(typed)])];
  if (!ids.length && !error) {
    return (
      <Empty title="No conflicts">
        When you and a teammate change the same lines of a node, `git vault sync` keeps both, and you choose here.
      </Empty>
    );
  }
  return (
    <div className="page">
      {error && <Callout tone="bad">{error.message}</Callout>}
      {conflicts && (
        <header className="page-head">
          <h2>{plural(conflicts.length, "conflict")}</h2>
          <p className="soft">
            These stay out of the brief until settled. The result is scanned for secrets, then saved.
          </p>
        </header>
      )}
      {ids.map((id) => (
        <Settlement
          key={id}
          id={id}
          conflict={conflicts?.find(({ node }) => node.id === id)}
          isCurrent={current}
          typed={typed[id]}
          onType={(draft) => keep(id, draft)}
        />
      ))}
    </div>
  );
}

function Settlement(props: {
  id: string;
  conflict?: Conflict;
  isCurrent: boolean;
  typed?: Typed;
  onType(typed?: Typed): void;
}) {
  const { id, conflict, isCurrent, typed, onType } = props;
  const { data: settled, error } = useResource<Detail>(conflict ? null : nodePath(id));
  const node = conflict?.node ?? settled?.node;
  const revision = conflict?.revision ?? settled?.card.revision ?? "";
  const hunks = conflict?.hunks ?? [];
  // Choices belong to the hunks of one revision.
  const [chosen, setChosen] = useState<Record<string, Side>>({});
  const choices = hunks.map((_, index) => chosen[`${revision} ${index}`]);
  const open = choices.filter((choice) => !choice).length;
  const { run, busy } = useAction();
  const isOvertaken = typed && node && typed.revision !== revision;
  const save = async () => {
    const outcome = typed || !hunks.length ? { text: typed?.text ?? node?.text } : { choices };
    const path = conflict ? `/conflicts/${encodeURIComponent(id)}` : nodePath(id);
    if (await run(() => call(conflict ? "POST" : "PATCH", path, { ...outcome, revision }), "Settled.")) onType();
  };
  return (
    <Form className="card conflict" onSave={save} aria-label={node?.title ?? id}>
      <header>
        <h3>
          {node && <TypeLabel type={node.type} />} {node?.title ?? id}
        </h3>
        <code className="faint">{node?.short_id}</code>
      </header>
      {!conflict && error?.status === 404 && <Callout tone="warn">This node was removed while you typed.</Callout>}
      {isOvertaken && (
        <>
          <Callout tone="warn">
            {conflict
              ? "This conflict changed while you typed. It now reads:"
              : `${node.edited_by || "Someone"} settled this while you typed. It now reads:`}
          </Callout>
          <pre className="context newer">{node.text}</pre>
        </>
      )}
      {typed && (
        <TextBox
          aria-label="Settled text"
          value={typed.text}
          onChange={(event) => onType({ ...typed, text: event.target.value })}
        />
      )}
      {!typed && !hunks.length && <pre className="context">{node?.text}</pre>}
      {!typed &&
        hunks.map((hunk, index) => (
          <Sides
            key={index}
            hunk={hunk}
            choice={choices[index]}
            onChoose={(side) => setChosen({ ...chosen, [`${revision} ${index}`]: side })}
          />
        ))}
      <footer className="actions">
        <Button type="submit" look="primary" disabled={busy || !isCurrent || !node || (!typed && open > 0)}>
          {isOvertaken ? "Replace it with my text" : "Settle"}
        </Button>
        <Button onClick={() => onType(typed ? undefined : { text: node?.text ?? "", revision })}>
          {typed ? "Discard my text" : "Edit the text"}
        </Button>
        {!typed && open > 0 && <span className="faint">{plural(open, "choice")} left</span>}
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
  const where = hunk.ours_by === hunk.theirs_by ? { ours: ", in this clone", theirs: ", in another" } : undefined;
  return (
    <section className="hunk">
      {hunk.before && <pre className="context">{hunk.before}</pre>}
      <div className="sides">
        {(["ours", "theirs"] as const).map((side) => (
          <div key={side} className={choice && (choice === side || choice === "both" ? "kept" : "lost")}>
            <h4>
              {side} <span className="faint">{hunk[`${side}_by`] + (where?.[side] ?? "")}</span>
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
