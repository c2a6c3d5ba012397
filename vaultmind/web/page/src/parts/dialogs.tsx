import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { call } from "../api";
import { useAction, useLive } from "../live";
import { select } from "../route";
import type { Overview, VaultNode } from "../types";
import { Badge, Button, Callout, Form, MARKERS, TextBox, TypeSelect } from "./bits";

const KEYS = {
  Anywhere: { "1 – 6": "switch view", "j k": "next, previous", n: "new node", Esc: "close", "?": "this help" },
  Memory: { "/": "search", l: "list or timeline", x: "expand links", g: "by time or by links", f: "fit the graph" },
  "An open node": {
    "a r": "approve, reject",
    "e t": "edit, retype",
    s: "supersede",
    "p d": "pin, drop in the brief",
    "Ctrl Enter": "save",
  },
};

function Dialog({ title, onClose, children }: { title: string; onClose(): void; children: ReactNode }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector("textarea")?.focus();
  }, []);
  return (
    <dialog ref={dialog} onClose={onClose} aria-label={title}>
      <header>
        <h2>{title}</h2>
        <Button look="quiet" onClick={onClose} shortcut="Esc">
          Close
        </Button>
      </header>
      {children}
    </dialog>
  );
}

export function Help({ onClose }: { onClose(): void }) {
  return (
    <Dialog title="Keys and markers" onClose={onClose}>
      <div className="key-groups">
        {Object.entries(KEYS).map(([group, keys]) => (
          <section key={group}>
            <h3>{group}</h3>
            {Object.entries(keys).map(([key, meaning]) => (
              <p key={key}>
                <kbd>{key}</kbd> {meaning}
              </p>
            ))}
          </section>
        ))}
      </div>
      <dl className="facts">
        {Object.entries(MARKERS).map(([marker, [tone, meaning]]) => (
          <div key={marker}>
            <dt>
              <Badge tone={tone}>{marker}</Badge>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}

export function NewNode({ overview, onClose }: { overview: Overview; onClose(): void }) {
  const [type, setType] = useState("decision");
  const [text, setText] = useState("");
  const { run, busy } = useAction();
  const { notice } = useLive();
  const save = () =>
    run(async () => {
      select((await call<VaultNode>("POST", "/nodes", { type, text })).id);
      onClose();
    }, "Added.");
  return (
    <Dialog title="Write something down" onClose={onClose}>
      <Form className="stack" onSave={save}>
        <TypeSelect overview={overview} value={type} onChange={(event) => setType(event.target.value)} />
        <TextBox
          aria-label="Statement"
          placeholder="One statement that reads on its own, with its reason."
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        {notice?.failed && <Callout tone="bad">{notice.text}</Callout>}
        <div className="actions">
          <Button type="submit" look="primary" disabled={busy}>
            Add
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}
