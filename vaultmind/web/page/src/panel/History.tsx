import { useEffect, useState } from "react";
import { nodePath } from "../api";
import { briefTime, fullTime } from "../format";
import { useResource } from "../live";
import type { Change, CodeCommit } from "../types";

const LINGER_MS = 300;

function Commit(props: { id: string; subject: string; author: string; time: string }) {
  return (
    <p className="commit" title={`${props.author}, ${fullTime(props.time)}`}>
      <code className="faint">{props.id.slice(0, 7)}</code>
      <span>{props.subject}</span>
      <time className="faint">
        {props.author} · {briefTime(props.time)}
      </time>
    </p>
  );
}

/** Both lists walk git's history, so they are not asked for while someone skims from node to node. */
export function History({ id }: { id: string }) {
  const [hasLingered, setLingered] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setLingered(true), LINGER_MS);
    return () => clearTimeout(timer);
  }, []);
  const changes = useResource<Change[]>(hasLingered ? nodePath(id, "/history") : null).data;
  const commits = useResource<CodeCommit[]>(hasLingered ? nodePath(id, "/commits") : null, { held: true }).data;
  return (
    <>
      {commits && commits.length > 0 && (
        <section aria-label="Code commits">
          <h3>Code commits</h3>
          {commits.map((commit) => (
            <Commit key={commit.id} {...commit} />
          ))}
        </section>
      )}
      <section aria-label="History">
        <h3>History</h3>
        {changes?.map((change) => (
          <div key={change.commit}>
            <Commit id={change.commit} {...change} />
            {change.fields.map(({ field, before, after }) => (
              <p key={field} className="change">
                <span className="faint">{field}</span> {before && <del>{before}</del>} {after && <ins>{after}</ins>}
              </p>
            ))}
          </div>
        ))}
      </section>
    </>
  );
}
