// Text that was typed and not yet saved. No scanner has seen it, so it is kept only as long as a tab that holds it is
// open. Open tabs share it, since `git vault ui` opens a new one at each launch.
import { createContext, type ReactNode, useContext, useEffect, useMemo, useSyncExternalStore } from "react";
import { useLive } from "./live";
import type { Overview } from "./types";

/** Two projects may be served at one address, one after the other. A draft is void once `forgotten` has changed. */
type Scope = Pick<Overview, "project" | "forgotten">;
type Message = { key: string; json?: string } | { scope: Scope };

const KeyPrefix = createContext("");
const tabs = new BroadcastChannel("drafts");
const unstored = new Map<string, string>(); // drafts that the storage had no room for

const projectPrefix = (project: string) => `draft/${project}/`;
const scopePrefix = ({ project, forgotten }: Scope) => `${projectPrefix(project)}${forgotten}/`;
const read = (key: string) => unstored.get(key) ?? sessionStorage.getItem(key);
const send = (message: Message) => tabs.postMessage(message);

function write(key: string, json?: string) {
  unstored.delete(key);
  sessionStorage.removeItem(key);
  try {
    if (json) sessionStorage.setItem(key, json);
  } catch {
    unstored.set(key, json ?? "");
  }
  dispatchEvent(new Event("draft"));
}

const keysOf = (project: string) =>
  [...Object.keys(sessionStorage), ...unstored.keys()].filter((key) => key.startsWith(projectPrefix(project)));

/** Discards the project's drafts from before the last `forget`, as any may hold its words. */
function discardVoid(scope: Scope) {
  const keys = keysOf(scope.project).filter((key) => !key.startsWith(scopePrefix(scope)));
  for (const key of keys) write(key);
  if (keys.length) dispatchEvent(new Event("drafts-discarded"));
}

tabs.addEventListener("message", ({ data }: MessageEvent<Message>) => {
  if ("key" in data) return write(data.key, data.json);
  discardVoid(data.scope);
  for (const key of keysOf(data.scope.project)) send({ key, json: read(key) ?? undefined });
});

addEventListener("beforeunload", (event) => unstored.size && event.preventDefault());

export function DraftsProvider({ project, forgotten, children }: Scope & { children: ReactNode }) {
  const { notify } = useLive();
  useEffect(() => {
    const text = "Your unsaved text was discarded, as it might hold words that `git vault forget` has removed.";
    const tell = () => notify({ text, failed: true });
    addEventListener("drafts-discarded", tell);
    discardVoid({ project, forgotten });
    send({ scope: { project, forgotten } }); // the other tabs discard theirs, and answer with the rest
    return () => removeEventListener("drafts-discarded", tell);
  }, [project, forgotten, notify]);
  return <KeyPrefix value={scopePrefix({ project, forgotten })}>{children}</KeyPrefix>;
}

function subscribe(changed: () => void) {
  addEventListener("draft", changed);
  return () => removeEventListener("draft", changed);
}

/** The draft called `name`, if there is one, and its setter. Call the setter with nothing once the draft is saved. */
export function useDraft<Value = string>(name: string): [Value | undefined, (value?: Value) => void] {
  const key = useContext(KeyPrefix) + name;
  const json = useSyncExternalStore(subscribe, () => read(key));
  const draft = useMemo(() => (json ? (JSON.parse(json) as Value) : undefined), [json]);
  const setDraft = (value?: Value) => {
    const typed = JSON.stringify(value);
    write(key, typed);
    send({ key, json: typed });
  };
  return [draft, setDraft];
}
