// VaultMind's extension for Pi. `git vault init` writes this file, and `git vault uninstall` removes it.
// It passes Pi's events to the hook, and gives the model what the hook answers.
import { spawn } from "node:child_process"

const HOOK = "~/.local/share/vaultmind/hook/python -I -S ~/.local/share/vaultmind/hook/cc-hooks/hook.py pi 2>/dev/null"
const TIMEOUT_MS = 10_000
const BRIEF_OPEN = "<vaultmind-brief>"

// Resolves to the hook's message for the person or the context that it adds, or to "" if anything fails.
function call(event, { cwd, sessionManager }, fields) {
  const names = { session_id: sessionManager.getSessionId(), cwd, transcript_path: sessionManager.getSessionFile() }
  return new Promise((done) => {
    const hook = spawn("/bin/sh", ["-c", `exec ${HOOK}`], { timeout: TIMEOUT_MS })
    const chunks = []
    hook.stdout.on("data", (chunk) => chunks.push(chunk))
    hook.on("close", () => done(Buffer.concat(chunks).toString()))
    hook.on("error", () => done(""))
    hook.stdin.on("error", () => {})
    hook.stdin.end(JSON.stringify({ hook_event_name: event, ...names, ...fields }))
  })
    .then(JSON.parse)
    .then((answer) => answer.systemMessage ?? answer.hookSpecificOutput.additionalContext)
    .catch(() => "")
}

const hidden = (content) => ({ customType: "vaultmind", content, display: false })
const textsOf = (entry) => [entry.content ?? entry.message?.content].flat().map((block) => block?.text ?? block)
const isPrompt = (entry) => entry.message?.role === "user"

function holdsBrief(entry) {
  if (!isPrompt(entry) && entry.customType !== "vaultmind") return false
  return textsOf(entry).some((text) => typeof text === "string" && text.includes(BRIEF_OPEN))
}

export default function (pi) {
  let owedBrief = "" // or a promise of it, which the next prompt waits for
  let inputs = [] // those that have not become messages yet

  pi.on("session_start", ({ reason }, context) => {
    const entries = context.sessionManager.getBranch()
    if (reason === "reload" && entries.some(holdsBrief)) return
    // Pi says "startup" for `--continue` too.
    owedBrief = call("SessionStart", context, { source: entries.some(isPrompt) ? "resume" : "startup" })
  })

  pi.on("before_agent_start", async ({ prompt }, context) => {
    const brief = await owedBrief
    owedBrief = ""
    const answer = prompt ? await call("UserPromptSubmit", context, { prompt }) : ""
    const text = answer.startsWith(BRIEF_OPEN) ? answer : [brief, answer].filter(Boolean).join("\n\n")
    return text ? { message: hidden(text) } : undefined
  })

  pi.on("input", (input) => {
    inputs = input.streamingBehavior ? [...inputs, input] : [input]
  })

  // Pi saves a template's or an extension's text as the person's message, so what they typed is saved with it.
  pi.on("message_end", ({ message }) => {
    if (message.role !== "user") return
    const unchanged = inputs.find(({ text }) => text && textsOf(message)[0]?.startsWith?.(text))
    const input = unchanged ?? inputs.find(({ text }) => text.startsWith("/"))
    inputs = inputs.filter((other) => other !== input)
    if (input?.source === "extension") return { message: { ...message, vaultmind: { typed: "" } } }
    if (input && !unchanged) return { message: { ...message, vaultmind: { typed: input.text } } }
  })

  pi.on("session_compact", async (_, context) => {
    owedBrief = ""
    const brief = await call("SessionStart", context, { source: "compact" })
    if (brief) pi.sendMessage(hidden(brief), { triggerTurn: false })
  })

  // Going back to the first prompt leaves the brief on the old branch.
  pi.on("session_tree", (_, context) => {
    if (context.sessionManager.getBranch().some(holdsBrief)) return
    owedBrief = call("SessionStart", context, { source: "resume" })
  })

  pi.on("agent_settled", async (_, context) => {
    const last = context.sessionManager.getBranch().findLast((entry) => entry.message)?.message
    const notice = await call("Stop", context, last?.stopReason === "error" ? { error: last.errorMessage } : {})
    if (notice) context.ui.notify(notice, "warning")
  })

  pi.on("session_shutdown", async ({ reason }, context) => {
    if (reason !== "reload") await call("SessionEnd", context)
  })
}
