// What pins cost. A pin is shown whole, so in a full brief it takes room from other passages, or does not fit at all.
import { useState } from "react";
import { number, plural } from "../format";
import { Button, Callout } from "../parts/bits";
import type { Draft, Placed } from "../types";

interface Cost {
  pin: Placed;
  losses: { label: string; words: string }[];
}

const BREAK = /\n(?:> ?)?|\[…\]|(?<=[.!?])[ \t]+/;

/** The pin that `after` adds to `before`, with the sentences and lines that the brief no longer has. */
function costOf(before: Draft, after: Draft): Cost | undefined {
  const isOld = ({ id, passage }: Placed) =>
    before.placed.some((each) => each.placement === "pin" && each.id === id && each.passage === passage);
  const pin = after.placed.find((each) => each.placement === "pin" && !isOld(each));
  if (!pin || before.budget !== after.budget || before.brief.session !== after.brief.session) return undefined;
  const losses = before.brief.items
    .map(({ text, label, section }) => {
      const pieces = text.slice(text.startsWith(label) ? label.length : 0).split(BREAK);
      const lost = pieces.map((piece) => piece.trim()).filter((piece) => !after.brief.text.includes(piece));
      return { label: label || `${section}:`, words: lost.join(" ") };
    })
    .filter(({ words }) => words);
  return losses.length ? { pin, losses } : undefined;
}

export function PinNotices({ draft, isBusy, onUnpin }: { draft: Draft; isBusy: boolean; onUnpin(pin: Placed): void }) {
  const [seen, setSeen] = useState<{ draft: Draft; cost?: Cost }>({ draft });
  if (seen.draft !== draft) {
    const isSame = seen.draft.brief.text === draft.brief.text;
    setSeen({ draft, cost: isSame ? seen.cost : costOf(seen.draft, draft) });
  }
  const { cost } = seen;
  const budget = `${number(draft.budget)} bytes`;
  const unpin = (pin: Placed) => (
    <Button disabled={isBusy} onClick={() => onUnpin(pin)}>
      Unpin
    </Button>
  );
  return (
    <div className="pin-notices" role="status">
      {draft.placed
        .filter((pin) => !pin.fits)
        .map((pin) => (
          <Callout key={pin.id + pin.passage} tone="warn" action={unpin(pin)}>
            {`This pin does not fit in ${budget}: “${pin.title}”`}
          </Callout>
        ))}
      {cost && (
        <>
          <Callout
            tone="warn"
            action={
              <span className="actions">
                {cost.pin.fits && unpin(cost.pin)}
                <Button onClick={() => setSeen({ draft })}>Accept</Button>
              </span>
            }
          >
            {`To stay within ${budget}, this pin took these words out of ${plural(cost.losses.length, "other passage")}:`}
          </Callout>
          <ul className="losses" aria-label="Taken out">
            {cost.losses.map(({ label, words }, index) => (
              <li key={index}>
                <span className="faint">{label}</span> <del>{words}</del>
              </li>
            ))}
          </ul>
        </>
      )}
    </div>
  );
}
