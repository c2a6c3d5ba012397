import { useReducer } from "react";
import { call, decide, nodePath, place } from "../api";
import { fullTime } from "../format";
import { goToRow, rowBeside, useKeys } from "../keys";
import { useAction, useResource } from "../live";
import { Button, Callout, FactList, Marks, Segments, TypeLabel, Words } from "../parts/bits";
import { isRetired } from "../parts/NodeRow";
import { select, show, useRoute } from "../route";
import type { Detail, Overview } from "../types";
import { type Edit, Editor } from "./Editor";
import { History } from "./History";
import { Links } from "./Links";
import { Source } from "./Source";

// By node. They outlive the panel, so that looking at another node loses no typing.
const edits = new Map<string, Edit>();
addEventListener("beforeunload", (event) => edits.size && event.preventDefault());

export function NodePanel({ id, overview }: { id: string; overview: Overview }) {
  const { data: detail, error, current } = useResource<Detail>(nodePath(id));
  return (
    <aside className="panel" aria-label="Node" aria-busy={!current}>
      {error && <Callout tone="bad">{error.message}</Callout>}
      {error && !detail && edits.has(id) && (
        <section className="stack">
          <h3>Your unsaved text</h3>
          <blockquote className="segment">{edits.get(id)?.text}</blockquote>
        </section>
      )}
      {detail && <Body key={detail.card.id} detail={detail} overview={overview} isCurrent={current} />}
    </aside>
  );
}

function Body({ detail, overview, isCurrent }: { detail: Detail; overview: Overview; isCurrent: boolean }) {
  const { node, card } = detail;
  const { id, revision } = card;
  const { view } = useRoute();
  const { run, busy } = useAction();
  const [, redraw] = useReducer((count) => count + 1, 0);
  const edit = edits.get(id);
  const setEdit = (next?: Edit) => {
    if (next) edits.set(id, next);
    else edits.delete(id);
    redraw();
  };

  const isClaim = overview.vocabulary.types.some((type) => type.name === card.type && type.is_claim);
  const isConflicted = card.markers.includes("conflicted");
  const isOpen = !detail.held && !overview.read_only && !edit;
  const isEditable = isOpen && card.type !== "turn" && !isConflicted;
  const begin = (purpose: Edit["purpose"]) => () =>
    setEdit({ purpose, revision, type: card.type, text: purpose === "supersede" ? "" : node.text, by: "" });
  const verdict = (name: "approve" | "reject", done: string) => async () => {
    const next = rowBeside(id, 1) ?? rowBeside(id, -1);
    if ((await run(() => decide(name, [card]), done)) && view === "review") next ? goToRow(next) : select("");
  };
  const toggle = (placement: string) => () => run(() => place(id, card.placement === placement ? "" : placement));
  const actions = {
    a: isEditable && ["pending", "rejected", "archived"].includes(card.status) && verdict("approve", "Approved."),
    e: isEditable && begin("edit"),
    t: isEditable && isClaim && begin("retype"),
    s: isEditable && card.status === "active" && begin("supersede"),
    r: isEditable && card.status !== "rejected" && verdict("reject", "Rejected. No agent will see it, or its turn."),
    p: isOpen && card.status === "active" && toggle("pin"),
    d: isOpen && card.status === "active" && toggle("drop"),
  };
  useKeys(isCurrent && !busy ? actions : {});
  const button = (key: keyof typeof actions, label: string, look?: "primary" | "danger" | "quiet") =>
    actions[key] && (
      <Button shortcut={key} look={look} disabled={busy || !isCurrent} onClick={actions[key]}>
        {label}
      </Button>
    );
  const states = overview.vocabulary.states[card.type];

  return (
    <>
      <header>
        <TypeLabel type={card.type} />
        <code className="faint" title={card.path}>
          {card.short_id}
        </code>
        <Marks card={card} />
        <Button look="quiet" onClick={() => select("")} aria-label="Close" title="Close (Esc)">
          ×
        </Button>
      </header>
      <section className="stack">
        {edit ? (
          <Editor detail={detail} overview={overview} edit={edit} onChange={setEdit} />
        ) : (
          <p className={`claim ${node.text.length > 280 ? "long" : ""} ${isRetired(card) ? "soft" : ""}`} dir="auto">
            <Words>{card.type === "turn" ? node.title : node.text}</Words>
          </p>
        )}
        {detail.held && <Callout tone="bad">{detail.held}</Callout>}
        {isConflicted && (
          <Callout tone="bad" action={<Button onClick={() => show("conflicts")}>Settle</Button>}>
            Two people changed the same lines.
          </Callout>
        )}
        <div className="actions">
          {button("a", card.status === "pending" ? "Approve" : "Restore", "primary")}
          {button("e", "Edit")}
          {button("t", "Retype")}
          {button("s", "Supersede")}
          {button("r", "Reject", "danger")}
        </div>
        {states && isEditable && (
          <Segments
            label="State"
            options={states}
            value={card.state}
            onChange={(state) => run(() => call("PATCH", nodePath(id), { state, revision }))}
          />
        )}
        <div className="actions lesser">
          {button("p", card.placement === "pin" ? "Unpin" : "Pin to brief", "quiet")}
          {button("d", card.placement === "drop" ? "Allow in brief" : "Drop from brief", "quiet")}
          {isEditable && card.status === "active" && (
            <Button
              look="quiet"
              onClick={() => run(() => call("POST", nodePath(id, "/archive"), { revision }), "Archived.")}
            >
              Archive
            </Button>
          )}
        </div>
      </section>
      <Source detail={detail} />
      <Links detail={detail} />
      <Facts detail={detail} />
      <History id={id} />
    </>
  );
}

function Facts({ detail: { node, card } }: { detail: Detail }) {
  const ratings = [
    card.importance && `importance ${card.importance}`,
    node.confidence && `confidence ${node.confidence}`,
  ];
  const facts = {
    From: [card.author, card.client, fullTime(card.created)].filter(Boolean).join(" · "),
    "Read by": node.scribe,
    "Edited by": node.edited_by,
    Rated: ratings.filter(Boolean).join(" · "),
    Files: node.files.join("\n"),
    Tags: node.tags.join(", "),
  };
  return (
    <section>
      <FactList facts={facts} />
    </section>
  );
}
