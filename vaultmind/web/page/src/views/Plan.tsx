import { useState } from "react";
import { call, nodePath, withQuery } from "../api";
import { useDraft } from "../drafts";
import { number } from "../format";
import { useKeys } from "../keys";
import { useAction, useResource } from "../live";
import { Button, Form } from "../parts/bits";
import { NodeRow } from "../parts/NodeRow";
import { useRoute } from "../route";
import type { Card, Listing, Overview } from "../types";
import { useChange } from "../undo";

const FIRST_SHOWN = 20;

/** The first nodes of a list, and the button that shows more while there are any. */
function useNodes(query: Parameters<typeof withQuery>[1]) {
  const [limit, setLimit] = useState(FIRST_SHOWN);
  const listing = useResource<Listing>(withQuery("/nodes", { ...query, limit })).data;
  const more = listing && listing.total > listing.nodes.length && (
    <Button look="quiet" onClick={() => setLimit(limit * 2)}>
      Show more
    </Button>
  );
  return { listing, more };
}

export function Plan({ overview }: { overview: Overview }) {
  const { selected } = useRoute();
  const intents = useNodes({ type: "intent", status: ["active", "superseded"] });
  const questions = useNodes({ type: "question", state: "open" });
  const states = overview.vocabulary.states.task ?? [];
  const rows = ({ listing, more }: ReturnType<typeof useNodes>, whenEmpty: string) =>
    listing?.total === 0 ? (
      <p className="hint">{whenEmpty}</p>
    ) : (
      <>
        {listing?.nodes.map((card) => (
          <NodeRow key={card.id} card={card} selected={selected} />
        ))}
        {more}
      </>
    );
  return (
    <div className="page wide">
      <header className="page-head spread">
        <div>
          <h2>Tasks</h2>
          <p className="soft">
            Drag a task, or open it and press <kbd>[</kbd> or <kbd>]</kbd>.
          </p>
        </div>
        <Adder label="A new task" verb="Add task" add={addTask} />
      </header>
      <div className="board">
        {states.map((state) => (
          <Column key={state} state={state} states={states} />
        ))}
      </div>
      <div className="columns">
        <section className="card" aria-label="Intents">
          <header>
            <h3>Intents</h3>
            <Adder
              label="What are you after now?"
              verb="Add intent"
              add={(text) => call("POST", "/intents", { text })}
            />
          </header>
          {rows(intents, "Your latest intent leads the brief, in your own words.")}
        </section>
        <section className="card" aria-label="Open questions">
          <header>
            <h3>
              Open questions <span className="faint">{number(questions.listing?.total ?? 0)}</span>
            </h3>
          </header>
          {rows(questions, "No question waits for an answer.")}
        </section>
      </div>
    </div>
  );
}

function Adder({ label, verb, add }: { label: string; verb: string; add(text: string): Promise<unknown> }) {
  const [text = "", setText] = useDraft(`plan ${verb}`);
  const { run, busy } = useAction();
  return (
    <Form className="adder" onSave={async () => (await run(() => add(text), "Added.")) && setText()}>
      <input
        required
        aria-label={label}
        placeholder={label}
        value={text}
        onChange={(event) => setText(event.target.value || undefined)}
      />
      <Button type="submit" disabled={busy}>
        {verb}
      </Button>
    </Form>
  );
}

async function addTask(text: string) {
  const task = await call<{ is_new: boolean }>("POST", "/nodes", { type: "task", text });
  if (!task.is_new) throw new Error("That task is on the board already.");
}

const DRAGGED = "application/x-vaultmind-task";

function Column({ state, states }: { state: string; states: string[] }) {
  const { selected } = useRoute();
  const { listing: tasks, more } = useNodes({ type: "task", state, order: "priority" });
  const { change, busy } = useChange();
  const move = ({ id, revision }: Pick<Card, "id" | "revision">, to?: string) =>
    to && change("PATCH", nodePath(id), { state: to, revision }, `Moved to ${to}.`);
  const open = tasks?.nodes.find((card) => card.id === selected);
  const shift = (step: number) => open && (() => move(open, states[states.indexOf(state) + step]));
  useKeys(busy ? {} : { "[": shift(-1), "]": shift(1) });
  return (
    <section
      aria-label={state}
      onDragOver={(event) => event.dataTransfer.types.includes(DRAGGED) && event.preventDefault()}
      onDrop={(event) => move(JSON.parse(event.dataTransfer.getData(DRAGGED)), state)}
    >
      <h3>
        {state.replace("-", " ")} <span className="faint">{tasks && number(tasks.total)}</span>
      </h3>
      <ul>
        {tasks?.nodes.map((card) => (
          <li
            key={card.id}
            draggable
            onDragStart={(event) => event.dataTransfer.setData(DRAGGED, JSON.stringify(card))}
          >
            <NodeRow card={card} selected={selected} />
          </li>
        ))}
      </ul>
      {more}
    </section>
  );
}
