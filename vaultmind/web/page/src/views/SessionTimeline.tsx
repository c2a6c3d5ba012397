import { useLayoutEffect, useRef, useState } from "react";
import { withQuery } from "../api";
import { clock, fullTime, isSameDay, plural } from "../format";
import { useResource } from "../live";
import { Badge, Button, Callout, Empty, Words } from "../parts/bits";
import { NodeRow } from "../parts/NodeRow";
import { select, useRoute } from "../route";
import type { Overview, Timeline, TimelineEntry } from "../types";
import { SessionSelect } from "./Filters";

const FIRST_PAGE = 60;
const ENDINGS: Record<string, string> = {
  limit: "usage limit",
  interrupted: "interrupted",
  error: "error",
  open: "unfinished",
};

export function SessionTimeline(props: { overview: Overview; session: string; onSession(id: string): void }) {
  const { overview, session, onSession } = props;
  const [limit, setLimit] = useState(FIRST_PAGE);
  const { data: timeline, error } = useResource<Timeline>(session ? withQuery("/timeline", { session, limit }) : null);
  const scroller = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);

  // It follows the session as it grows, unless the person has scrolled back.
  useLayoutEffect(() => {
    if (timeline && isAtEnd.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  }, [timeline]);

  if (!session) return <Empty title="No session yet">A session's turns appear here, in order.</Empty>;
  return (
    <>
      <div className="filters">
        <SessionSelect overview={overview} value={session} onChange={(event) => onSession(event.target.value)} />
      </div>
      <div
        className="scroll"
        ref={scroller}
        onScroll={({ currentTarget: box }) => {
          isAtEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < 40;
        }}
      >
        {error && <Callout tone="bad">{error.message}</Callout>}
        {timeline && timeline.turns.length < timeline.total && (
          <div className="more">
            <Button onClick={() => setLimit(limit * 2)}>
              {plural(timeline.total - timeline.turns.length, "earlier turn")}
            </Button>
          </div>
        )}
        <ol className="timeline">
          {timeline?.turns.map((entry, index, all) => (
            <Entry key={entry.turn.id} entry={entry} before={all[index - 1]} />
          ))}
        </ol>
      </div>
    </>
  );
}

function Entry({ entry, before }: { entry: TimelineEntry; before?: TimelineEntry }) {
  const { selected } = useRoute();
  const { turn, compacted_at: compacted } = entry;
  return (
    <li>
      {compacted && compacted !== before?.compacted_at && (
        <p className="rift">Context compacted at {clock(compacted)}</p>
      )}
      <button
        type="button"
        className="row turn"
        data-node={turn.id}
        aria-current={turn.id === selected}
        onClick={() => select(turn.id)}
      >
        <span className="row-head faint">
          <span title={fullTime(turn.created)}>
            {before && isSameDay(before.turn.created, turn.created) ? clock(turn.created) : fullTime(turn.created)}
          </span>
          {entry.files.length > 0 && <span title={entry.files.join("\n")}>· {plural(entry.files.length, "file")}</span>}
          {ENDINGS[entry.ending] && <Badge tone="warn">{ENDINGS[entry.ending]}</Badge>}
          {turn.markers.includes("redacted") && <Badge tone="info">redacted</Badge>}
        </span>
        <span className="row-text" dir="auto">
          <Words>{entry.prompt}</Words>
        </span>
        <span className="row-text soft" dir="auto">
          <Words>{entry.reply}</Words>
        </span>
      </button>
      {entry.nodes.map((card) => (
        <NodeRow key={card.id} card={card} selected={selected} />
      ))}
    </li>
  );
}
