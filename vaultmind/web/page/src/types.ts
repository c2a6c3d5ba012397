// The JSON API's answers, as far as the page reads them.

export interface Card {
  id: string;
  short_id: string;
  path: string;
  type: string;
  title: string;
  text: string;
  status: string;
  state: string;
  created: string;
  author: string;
  speaker: string;
  client: string;
  session: string;
  turn: string;
  importance: number;
  files: string[];
  priority: string;
  assignee: string;
  done_when: string;
  markers: string[];
  placement: string;
  links: Record<string, string[]>;
  revision: string;
}

export interface VaultNode {
  id: string;
  short_id: string;
  type: string;
  title: string;
  text: string;
  quote: string;
  created: string;
  edited_by: string;
  scribe: string;
  confidence: number;
  files: string[];
  tags: string[];
  flags: string[];
}

export interface Step {
  kind: "run" | "read" | "edit" | "call";
  subject: string;
  status: "ok" | "failed" | "refused" | "unfinished";
  exit_code: number | null;
  output: string;
}

export interface TodoItem {
  text: string;
  state: "pending" | "in_progress" | "completed";
}

export interface Excerpt {
  label: string;
  before: string;
  quote: string;
  after: string;
  steps: Step[];
  todo: TodoItem[];
}

export interface Neighbour {
  kind: string;
  incoming: boolean;
  node: Card;
}

export interface Detail {
  node: VaultNode;
  card: Card;
  source: Excerpt[];
  quote_found: boolean;
  neighbours: Neighbour[];
  held: string;
}

export interface Listing {
  nodes: Card[];
  total: number;
  neighbours: Card[];
  expandable: string[];
  session_titles: Record<string, string>;
}

export interface Rule {
  id: string;
  text: string;
  standing: boolean;
  source: string;
  author: string;
  node: string;
  sessions: number;
  mentions: { text: string; turn: string; time: string }[];
}

export interface Session {
  id: string;
  client: string;
  turns: number;
  last_turn: string;
  last_active: string;
  ending: string;
  worktree: string;
  author: string;
  is_handed_off: boolean;
  title: string;
}

export interface Overview {
  project: string;
  version: string;
  commit: string;
  mode: "auto" | "review";
  read_only: boolean;
  types: Record<string, number>;
  by_status: Record<string, Record<string, number>>;
  pending: number;
  conflicted: number;
  problems: string[];
  sessions: Session[];
  current_session: string;
  forgotten: string;
  vocabulary: { types: { name: string; meaning: string; is_claim: boolean }[]; states: Record<string, string[]> };
}

export interface TimelineEntry {
  turn: Card;
  prompt: string;
  reply: string;
  ending: string;
  compacted_at: string | null;
  files: string[];
  nodes: Card[];
}

export interface Timeline {
  turns: TimelineEntry[];
  total: number;
}

export interface Change {
  commit: string;
  author: string;
  time: string;
  subject: string;
  fields: { field: string; before: string; after: string }[];
}

export interface CodeCommit {
  id: string;
  subject: string;
  author: string;
  time: string;
}

export interface Hunk {
  ours: string;
  theirs: string;
  ours_by: string;
  theirs_by: string;
  before: string;
  after: string;
}

export interface Conflict {
  node: VaultNode;
  revision: string;
  hunks: Hunk[];
}

export interface BriefItem {
  id: string;
  section: string;
  text: string;
  size: number;
  passage: string;
  placement: string;
  label: string;
  kind: "quote" | "lines" | "todo" | "step" | "changes";
}

export interface Placed {
  id: string;
  passage: string;
  title: string;
  placement: string;
  fits: boolean;
}

export interface Draft {
  brief: { text: string; items: BriefItem[]; left_out: number; session: string };
  bytes: number;
  budget: number;
  fingerprint: string;
  version: string;
  secrets: { path: string; line: number; rule: string }[];
  pending: number;
  conflicted: number;
  problems: string[];
  code_commit: string;
  code_branch: string;
  patch: { files: string[]; left_out: Record<string, string> };
  commits: { subjects: string[]; left_out: string };
  placed: Placed[];
  intent: VaultNode | null;
  detected_intent: VaultNode | null;
  signed: Signed | null;
}

export interface HandoffEntry {
  tag: string;
  created: string;
  tagger: string;
}

export interface Signed {
  tag: string;
  signer: string;
  key: string;
  commands: Record<string, string>;
}

export interface Spend {
  calls: number;
  input_tokens: number;
  output_tokens: number;
  dollars: number | null;
}

export interface Status {
  branch: string;
  turns: { captured: number; pending: number; failed: number };
  statuses: Record<string, number>;
  damaged_lines: number;
  problems: string[];
  scribe: {
    name: string;
    model: string;
    read: number;
    waiting: number;
    parked: number;
    unquoted: number;
    setback: string;
    today: Spend;
    last_30_days: Spend;
    daily_cap: { dollars: number | null; calls: number | null } | null;
  };
}
