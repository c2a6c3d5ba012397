import { type ComponentProps, useRef } from "react";
import { briefTime, clipped, number } from "../format";
import { goToRow, rowBeside, useKeys } from "../keys";
import { MARKERS, TypeLabel } from "../parts/bits";
import type { Overview } from "../types";

export const NO_CHOICE = { words: "", types: [] as string[], status: "", marker: "", session: "" };
export type Choice = typeof NO_CHOICE;

const STATUSES = ["active", "pending", "superseded", "rejected", "archived", "all"];

export const queryOf = (choice: Choice) => ({
  q: choice.words,
  type: choice.types,
  status: choice.status || ["active", "pending", "superseded"],
  marker: choice.marker,
  session: choice.session,
});

export function SessionSelect({ overview, children, ...rest }: { overview: Overview } & ComponentProps<"select">) {
  return (
    <select aria-label="Session" {...rest}>
      {children}
      {overview.sessions.map((session) => (
        <option key={session.id} value={session.id}>
          {session.client} · {briefTime(session.last_turn)} · {clipped(session.title, 44)}
        </option>
      ))}
    </select>
  );
}

export function Filters(props: { overview: Overview; choice: Choice; onChange(choice: Choice): void }) {
  const { overview, choice, onChange } = props;
  const search = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => search.current?.select() });
  const bound = (name: "words" | "status" | "marker" | "session") => ({
    value: choice[name],
    onChange: (event: { target: { value: string } }) => onChange({ ...choice, [name]: event.target.value }),
  });
  const toggled = (type: string) =>
    choice.types.includes(type) ? choice.types.filter((each) => each !== type) : [...choice.types, type];
  return (
    <search className="filters">
      <label className="search">
        <input
          ref={search}
          type="search"
          placeholder="Search nodes and turns"
          aria-label="Search"
          onKeyDown={(event) => ["Enter", "ArrowDown"].includes(event.key) && goToRow(rowBeside("", 1))}
          {...bound("words")}
        />
        {!choice.words && <kbd>/</kbd>}
      </label>
      <div className="selects">
        <SessionSelect overview={overview} {...bound("session")}>
          <option value="">Session</option>
        </SessionSelect>
        <select aria-label="Status" {...bound("status")}>
          <option value="">Status</option>
          {STATUSES.map((status) => (
            <option key={status}>{status}</option>
          ))}
        </select>
        <select aria-label="Marker" {...bound("marker")}>
          <option value="">Marker</option>
          {Object.keys(MARKERS).map((marker) => (
            <option key={marker}>{marker}</option>
          ))}
        </select>
      </div>
      <div className="chips">
        {overview.vocabulary.types
          .filter(({ name }) => overview.types[name])
          .map(({ name, meaning }) => (
            <button
              key={name}
              type="button"
              title={meaning}
              aria-pressed={choice.types.includes(name)}
              onClick={() => onChange({ ...choice, types: toggled(name) })}
            >
              <TypeLabel type={name} /> <span className="faint">{number(overview.types[name] ?? 0)}</span>
            </button>
          ))}
      </div>
    </search>
  );
}
