import { Button } from "../parts/bits";
import { select, useRoute } from "../route";
import type { Draft } from "../types";

/** The brief, line for line as it will be signed. Its items are the lines that start with a dash, in order. */
export function BriefText({ draft, onPlace }: { draft: Draft; onPlace(id: string, placement: string): void }) {
  const { selected } = useRoute();
  const items = draft.brief.items.values();
  const pinned = new Set(draft.placed.filter((each) => each.placement === "pin").map((each) => each.id));
  return (
    <div className="brief">
      {draft.brief.text.split("\n").map((line, index) => {
        const item = line.startsWith("- ") ? items.next().value : undefined;
        if (!item) {
          return (
            <p key={index} className={`line ${line.startsWith("## ") ? "heading" : "faint"}`}>
              {line}
            </p>
          );
        }
        const [, words = line, reference] = line.match(/^(.*)( \[\w+\])$/) ?? [];
        const isPinned = pinned.has(item.id);
        return (
          <div key={index} className={`item ${isPinned ? "pinned" : ""}`}>
            <button
              type="button"
              className="line"
              data-node={item.id}
              aria-current={item.id === selected}
              onClick={() => select(item.id)}
            >
              {words}
              <span className="faint">{reference}</span>
            </button>
            <span className="item-tools">
              <span className="faint">{item.size} B</span>
              <Button look="quiet" onClick={() => onPlace(item.id, isPinned ? "" : "pin")}>
                {isPinned ? "Unpin" : "Pin"}
              </Button>
              <Button look="quiet" onClick={() => onPlace(item.id, "drop")}>
                Drop
              </Button>
            </span>
          </div>
        );
      })}
    </div>
  );
}
