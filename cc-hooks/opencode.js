// VaultMind's plugin for OpenCode. `git vault init` writes this file, and `git vault uninstall` removes it.
// It passes OpenCode's events to the hook, and gives the model what the hook answers.
// OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
import { spawn, spawnSync } from "node:child_process"
import { homedir } from "node:os"
import { join, resolve } from "node:path"

const HOOK = "~/.local/share/vaultmind/hook/python -I -S ~/.local/share/vaultmind/hook/cc-hooks/hook.py opencode 2>/dev/null"
const TIMEOUT_MS = 10_000
const HANDED_OFF = "<vaultmind-brief>\nThis session was handed off"
const TOAST_MS = 60_000
const DATA = process.env.XDG_DATA_HOME || join(homedir(), ".local/share")
const DATABASE = resolve(DATA, "opencode", process.env.OPENCODE_DB || "opencode.db")

function payload(event, session, fields) {
  const names = { session_id: session.id, cwd: session.folder, transcript_path: join(DATABASE, session.id) }
  return JSON.stringify({ hook_event_name: event, ...names, ...fields })
}

// This waits for the hook, since `opencode run` exits as soon as a turn ends. It returns any message for the person.
function tell(event, session, fields) {
  const { stdout } = spawnSync("/bin/sh", ["-c", HOOK], { input: payload(event, session, fields), timeout: TIMEOUT_MS })
  return stdout?.length ? JSON.parse(stdout).systemMessage : undefined
}

// Resolves to the context that the hook adds, or to "" if anything fails.
function ask(event, session, fields) {
  return new Promise((done) => {
    const hook = spawn("/bin/sh", ["-c", `exec ${HOOK}`], { timeout: TIMEOUT_MS })
    const chunks = []
    hook.stdout.on("data", (chunk) => chunks.push(chunk))
    hook.on("close", () => done(Buffer.concat(chunks).toString()))
    hook.on("error", () => done(""))
    hook.stdin.on("error", () => {})
    hook.stdin.end(payload(event, session, fields))
  })
    .then((answer) => JSON.parse(answer).hookSpecificOutput.additionalContext)
    .catch(() => "")
}

// The sessions that this process has run. `lookUp` gives OpenCode's record of one.
function sessions(defaultFolder, lookUp) {
  const opening = new Map() // a promise for each session, so that none is started twice
  const ready = new Map()

  async function start(id) {
    const info = await lookUp(id).catch(() => undefined)
    if (info?.parentID) return undefined // a subagent's
    const session = { id, folder: info?.location?.directory ?? info?.directory ?? defaultFolder }
    session.brief = await ask("SessionStart", session, { source: info?.tokens?.output ? "resume" : "startup" })
    ready.set(id, session)
    return session
  }

  function open(id) {
    if (!opening.has(id)) opening.set(id, start(id))
    return opening.get(id)
  }

  return {
    // Returns the nodes recalled for the prompt.
    async prompt(id, prompt) {
      const session = await open(id)
      if (!session) return ""
      const context = await ask("UserPromptSubmit", session, { prompt })
      session.notice = ""
      if (!context.startsWith("<vaultmind-brief>") || context.startsWith(HANDED_OFF)) return context
      session.brief = context
      return ""
    },
    // OpenCode keeps no system text, so the brief is added to every request.
    async brief(id) {
      const session = await open(id)
      if (!session) return ""
      if (session.wasCompacted) {
        session.wasCompacted = false
        session.brief = (await ask("SessionStart", session, { source: "compact" })) || session.brief
      }
      if (session.isWaiting) {
        // This request is a retry. The session may have been handed off during the wait.
        session.isWaiting = false
        const context = await ask("UserPromptSubmit", session, { prompt: "" })
        if (context.startsWith(HANDED_OFF)) session.notice = context
      }
      return [session.brief, session.notice].filter(Boolean).join("\n\n")
    },
    compacted(id) {
      if (ready.has(id)) ready.get(id).wasCompacted = true
    },
    stopped(id, fields) {
      if (ready.has(id)) return tell("Stop", ready.get(id), fields)
    },
    waits(id, fields) {
      if (ready.has(id)) ready.get(id).isWaiting = true
      return this.stopped(id, fields)
    },
    close() {
      for (const session of ready.values()) tell("SessionEnd", session)
      ready.clear()
      opening.clear()
    },
  }
}

export default {
  id: "vaultmind",

  async server({ client, directory }) {
    const vault = sessions(directory, async (id) => (await client.session.get({ path: { id } })).data)
    const show = (message) => {
      if (message) client.tui.showToast({ body: { message, variant: "warning", duration: TOAST_MS } }).catch(() => {})
    }
    return {
      // OpenCode saves only what a command expands to, so what the person typed is saved with it.
      "command.execute.before": async ({ command, arguments: words }, { parts }) => {
        const vaultmind = { typed: `/${command} ${words}` }
        for (const part of parts) if (part.type === "text") part.metadata = { ...part.metadata, vaultmind }
      },
      "chat.message": async ({ sessionID }, { message, parts }) => {
        const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
        if (!typed.length) return
        const text = await vault.prompt(sessionID, typed.map((part) => part.text).join("\n\n"))
        const id = `${parts.at(-1).id}v` // parts are ordered by id
        if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
      },
      "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
        if (system[0]?.startsWith("You are a title generator")) return
        const brief = sessionID && (await vault.brief(sessionID))
        // Some servers refuse a second system message.
        if (brief) system.push([system.pop(), brief].filter(Boolean).join("\n\n"))
      },
      event: async ({ event: { type, properties } }) => {
        if (type === "session.idle") vault.stopped(properties.sessionID)
        if (type === "session.compacted") vault.compacted(properties.sessionID)
        if (type === "session.status" && properties.status.type === "retry")
          show(vault.waits(properties.sessionID, { retry_at: properties.status.next }))
        if (type === "session.error" && properties.error?.data?.statusCode === 429)
          show(vault.stopped(properties.sessionID, { error: "rate_limit" }))
      },
    }
  },

  async setup(context) {
    if (!context.session?.hook) return
    const vault = sessions(context.location.directory, async (sessionID) => context.session.get({ sessionID }))
    const recalled = new Map() // by the id of the prompt
    await context.session.hook("prompt", async ({ sessionID, messageID, prompt }) => {
      const text = await vault.prompt(sessionID, prompt.text)
      if (text) recalled.set(messageID, text)
    })
    await context.session.hook("context", async ({ sessionID, system, messages }) => {
      const brief = await vault.brief(sessionID)
      if (brief) system.push({ type: "text", text: brief })
      for (const message of messages)
        if (recalled.has(message.id)) message.content.push({ type: "text", text: recalled.get(message.id) })
    })
    const stop = new AbortController()
    const listen = async () => {
      for await (const { type, data } of context.event.subscribe({ signal: stop.signal })) {
        if (/^session\.execution\.(succeeded|failed|interrupted)$/.test(type)) vault.stopped(data.sessionID)
        if (type === "session.retry.scheduled") vault.waits(data.sessionID)
        if (type === "session.compaction.ended") vault.compacted(data.sessionID)
      }
    }
    listen().catch(() => {})
    return () => {
      stop.abort()
      vault.close()
    }
  },
}
