import { Fragment } from "react";
import { Button } from "../parts/bits";
import { select, useRoute } from "../route";
import type { BriefItem, Draft } from "../types";

type OnPlace = (item: BriefItem, placement: string) => void;

/** The brief, word for word as it will be signed. Each item's text stands in it once, in order. */
export function BriefText({ draft, onPlace }: { draft: Draft; onPlace: OnPlace }) {
  const { text, items } = draft.brief;
  let end = 0;
  const passages = items.map((item, index) => {
    const start = text.indexOf(`\n${item.text}\n`, end);
    if (start < 0) return null;
    const before = text.slice(end, start);
    end = start + 1 + item.text.length;
    return (
      <Fragment key={index}>
        <Frame text={before} />
        <Passage item={item} onPlace={onPlace} />
      </Fragment>
    );
  });
  return (
    <div className="brief">
      {passages}
      <Frame text={text.slice(end)} />
    </div>
  );
}

/** The headings, and the lines that open and close the brief. */
function Frame({ text }: { text: string }) {
  if (!text) return null;
  return text
    .replace(/^\n/, "")
    .split("\n")
    .map((line, index) => (
      <p key={index} className={`line ${line.startsWith("## ") ? "heading" : "faint"}`}>
        {line}
      </p>
    ));
}

function Passage({ item, onPlace }: { item: BriefItem; onPlace: OnPlace }) {
  const { selected } = useRoute();
  if (!item.id) return <p className="line">{item.text}</p>;
  const isPinned = item.placement === "pin";
  return (
    <div className={`item ${isPinned ? "pinned" : ""}`}>
      <button
        type="button"
        className="line"
        data-node={item.id}
        aria-current={item.id === selected}
        onClick={() => select(item.id)}
      >
        {item.text}
      </button>
      <span className="item-tools">
        <span className="faint">{item.size} B</span>
        <Button look="quiet" onClick={() => onPlace(item, isPinned ? "" : "pin")}>
          {isPinned ? "Unpin" : "Pin"}
        </Button>
        <Button look="quiet" onClick={() => onPlace(item, "drop")}>
          Drop
        </Button>
      </span>
    </div>
  );
}
