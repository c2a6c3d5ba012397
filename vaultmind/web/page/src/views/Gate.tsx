import type { ReactNode } from "react";
import { plural } from "../format";
import { type Tone, Words } from "../parts/bits";
import { linkTo } from "../route";
import type { Draft } from "../types";

const NAMED = 8;

function Check({ tone, lines = [], children }: { tone: Tone; lines?: string[]; children: ReactNode }) {
  return (
    <li className={tone}>
      {children}
      {lines.slice(0, NAMED).map((line) => (
        <code key={line} className="place">
          {line}
        </code>
      ))}
      {lines.length > NAMED && <span className="place faint">and {lines.length - NAMED} more</span>}
    </li>
  );
}

/** What the gate found, and what travels with the brief or stays behind. */
export function Gate({ draft }: { draft: Draft }) {
  const { secrets, patch } = draft;
  const leftOut = Object.entries(patch.left_out).map(([path, reason]) => `${path} ${reason}`);
  const problems = draft.problems.filter((problem) => !secrets.some(({ path }) => problem.startsWith(`${path} `)));
  return (
    <ul className="checks">
      {secrets.length ? (
        <Check tone="bad" lines={secrets.map(({ path, line, rule }) => `${path}:${line} (${rule})`)}>
          <Words>{`Blocked by ${plural(secrets.length, "secret")}. Edit the file, or clear a false alarm with \`git vault scan --allow\`.`}</Words>
        </Check>
      ) : (
        <Check tone="good">The gate found no secret.</Check>
      )}
      {draft.pending > 0 && (
        <Check tone="warn">
          <a href={linkTo("review")}>{plural(draft.pending, "pending node")}</a> will be left out.
        </Check>
      )}
      {draft.conflicted > 0 && (
        <Check tone="warn">
          <a href={linkTo("conflicts")}>{plural(draft.conflicted, "conflicted node")}</a> will be left out.
        </Check>
      )}
      {draft.pending + draft.conflicted === 0 && <Check tone="good">Nothing is pending or in conflict.</Check>}
      <Check tone="good" lines={patch.files}>
        Code: {draft.code_branch || "detached"} {draft.code_commit && <code>{draft.code_commit.slice(0, 7)}</code>}
        {patch.files.length > 0 && `, with ${plural(patch.files.length, "uncommitted file")}`}
      </Check>
      {leftOut.length > 0 && (
        <Check tone="warn" lines={leftOut}>
          Left out of the patch:
        </Check>
      )}
      {problems.map((problem) => (
        <Check key={problem} tone="warn">
          <Words>{problem}</Words>
        </Check>
      ))}
    </ul>
  );
}
