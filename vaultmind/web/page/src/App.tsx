import { type ComponentType, useEffect, useState } from "react";
import { call } from "./api";
import { DraftsProvider } from "./drafts";
import { goToRow, openSearch, rowBeside, useKeys } from "./keys";
import { useLive, useResource } from "./live";
import { NodePanel } from "./panel/NodePanel";
import { Callout, Empty } from "./parts/bits";
import { Help, NewNode } from "./parts/dialogs";
import { Toast } from "./parts/Toast";
import { TopBar } from "./parts/TopBar";
import { select, show, useRoute, VIEWS, type View } from "./route";
import type { Overview } from "./types";
import { Conflicts } from "./views/Conflicts";
import { Handoff } from "./views/Handoff";
import { Health } from "./views/Health";
import { Memory } from "./views/Memory";
import { Plan } from "./views/Plan";
import { Review } from "./views/Review";

const PAGES: Record<View, ComponentType<{ overview: Overview }>> = {
  memory: Memory,
  review: Review,
  conflicts: Conflicts,
  plan: Plan,
  handoff: Handoff,
  health: Health,
};

export function App() {
  const { view, selected } = useRoute();
  const { connected, notify } = useLive();
  const { data: overview, error } = useResource<Overview>("/overview");
  const [dialog, setDialog] = useState<"help" | "new" | null>(null);
  const isLoaded = Boolean(overview);

  // After the first view is up, since reading a long history may take a while.
  useEffect(() => {
    if (isLoaded) call("POST", "/catch-up").catch((failure) => notify({ text: failure.message, failed: true }));
  }, [isLoaded, notify]);

  useEffect(() => {
    if (overview) document.title = `${overview.pending ? `(${overview.pending}) ` : ""}${overview.project} · VaultMind`;
  }, [overview]);

  const move = (step: number) => () => goToRow(rowBeside(selected, step));
  useKeys({
    ...Object.fromEntries(Object.keys(VIEWS).map((name, index) => [index + 1, () => show(name as View)])),
    j: move(1),
    k: move(-1),
    ArrowDown: move(1),
    ArrowUp: move(-1),
    "/": openSearch,
    n: () => setDialog("new"),
    "?": () => setDialog("help"),
    Escape: () => (selected ? select("") : notify(null)),
  });

  if (!overview) return error ? <Empty title="The vault cannot be read">{error.message}</Empty> : null;
  const Page = PAGES[view];
  return (
    <DraftsProvider project={overview.project} forgotten={overview.forgotten}>
      <div className="app">
        <TopBar overview={overview} onHelp={() => setDialog("help")} onNew={() => setDialog("new")} />
        {!connected && (
          <Callout tone="bad">
            The server has stopped. Run `git vault ui` again, and open its new address before you close this tab, which
            holds any unsaved text.
          </Callout>
        )}
        {connected && error && <Callout tone="bad">{error.message}</Callout>}
        {overview.read_only && <Callout tone="warn">This vault has a newer format; upgrade to change it.</Callout>}
        <div className="stage">
          <main>
            <Page overview={overview} />
          </main>
          {selected && <NodePanel id={selected} overview={overview} />}
        </div>
        {dialog === "help" && <Help onClose={() => setDialog(null)} />}
        {dialog === "new" && <NewNode overview={overview} onClose={() => setDialog(null)} />}
        <Toast />
      </div>
    </DraftsProvider>
  );
}
