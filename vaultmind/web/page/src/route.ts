// The view and the open node are kept in the address, so that reloading and the back button work.
import { useSyncExternalStore } from "react";

export const VIEWS = {
  memory: "Memory",
  review: "Review",
  conflicts: "Conflicts",
  plan: "Plan",
  handoff: "Hand-off",
  health: "Health",
} as const;

export type View = keyof typeof VIEWS;

function parse(hash: string): { view: View; selected: string } {
  const values = new URLSearchParams(hash.slice(1));
  const view = values.get("view") ?? "";
  return { view: Object.hasOwn(VIEWS, view) ? (view as View) : "memory", selected: values.get("node") ?? "" };
}

function subscribe(changed: () => void) {
  addEventListener("hashchange", changed);
  return () => removeEventListener("hashchange", changed);
}

export const useRoute = () => parse(useSyncExternalStore(subscribe, () => location.hash));

export const linkTo = (view: View, node = "") => `#${new URLSearchParams(node ? { view, node } : { view })}`;

function go(target: string, replace = false) {
  if (replace) location.replace(target);
  else location.assign(target);
  // The browser's own event may come after the next key, which would then act on the node that was left.
  dispatchEvent(new Event("hashchange"));
}

export const show = (view: View) => go(linkTo(view));

export const select = (node: string, { replace = false } = {}) => go(linkTo(parse(location.hash).view, node), replace);
