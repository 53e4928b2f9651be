import { HighlightStyle, StreamLanguage, syntaxHighlighting, type StringStream } from "@codemirror/language";
import { linter, lintGutter, type Diagnostic } from "@codemirror/lint";
import { StateEffect, type Text } from "@codemirror/state";
import { tags } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";
import grammar from "./bcp.tmLanguage.json";

export const MODEL_FILE = "model.bcp";

const TOKENS: Record<string, string> = {
  comment: "comment",
  string: "string",
  definition: "propertyName",
  keyword: "keyword",
  bounds: "keyword",
  distribution: "typeName",
  function: "propertyName",
  constant: "number",
  number: "number",
  relation: "keyword",
  operator: "operator",
};

interface Rule {
  match?: string;
  patterns?: Rule[];
}

// The other editors' grammar gives the patterns, in its own order.
const RULES = Object.entries<Rule>(grammar.repository).flatMap(([name, rule]) =>
  (rule.patterns ?? [rule]).flatMap(({ match }) => (match ? [{ pattern: new RegExp(match, "y"), token: TOKENS[name] ?? null }] : [])),
);

function token(stream: StringStream, state: { inComment: boolean }): string | null {
  if (state.inComment || stream.match("/*")) {
    state.inComment = !stream.match(/.*?\*\//);
    if (state.inComment) stream.skipToEnd();
    return "comment";
  }
  for (const { pattern, token } of RULES) {
    pattern.lastIndex = stream.pos;
    if (!pattern.test(stream.string)) continue;
    stream.pos = pattern.lastIndex;
    return token;
  }
  stream.next();
  return null;
}

const COLOURS = HighlightStyle.define([
  { tag: tags.comment, color: "#5c6670" },
  { tag: tags.keyword, color: "#7a1fa2" },
  { tag: tags.typeName, color: "#005a9c", fontWeight: "bold" },
  { tag: tags.propertyName, color: "#005a9c" },
  { tag: [tags.number, tags.string], color: "#a34700" },
]);

/** Those that have a place in the model, each with its notes. */
function diagnosticsOf(messages: string, text: Text): Diagnostic[] {
  return messages.split(/^(?=\S.*?: (?:error|warning): )/m).flatMap((report) => {
    const place = /^model\.bcp:(\d+):(\d+): .*\n.*\n.*?(\^~*)/m.exec(report);
    if (!place || Number(place[1]) > text.lines) return [];
    const line = text.line(Number(place[1]));
    const from = Math.min(line.from + Number(place[2]) - 1, line.to);
    const message = report.replace(/^ +\d* \|.*\n/gm, "").replace(/^(model\.bcp:\d+:\d+|bcpc): (error: )?/gm, "");
    const severity = /^.*: warning: /.test(report) ? "warning" : "error";
    return [{ from, to: Math.min(from + (place[3]?.length ?? 1), line.to), severity, message }];
  });
}

const recheck = StateEffect.define();

export class Editor {
  private view: EditorView;

  /** `check` gives the messages on a text. */
  constructor(parent: HTMLElement, text: string, check: (text: string) => Promise<string>, onEdit: (text: string) => void) {
    const faults = linter(async ({ state }) => diagnosticsOf(await check(state.doc.toString()), state.doc), {
      delay: 300,
      needsRefresh: (update) => update.transactions.some(({ effects }) => effects.some((effect) => effect.is(recheck))),
    });
    const extensions = [
      basicSetup,
      StreamLanguage.define({ token, startState: () => ({ inComment: false }), languageData: { commentTokens: { line: "#" } } }),
      syntaxHighlighting(COLOURS),
      faults,
      lintGutter(),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ id: "model", "aria-label": "The model" }),
      EditorView.updateListener.of((update) => update.docChanged && onEdit(this.text)),
    ];
    this.view = new EditorView({ parent, doc: text, extensions });
    // Only the lines in view are in the document, so a script reads and sets the text as it would a form's.
    Object.defineProperty(this.view.contentDOM, "value", { get: () => this.text, set: (text: string) => (this.text = text) });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  set text(insert: string) {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert } });
  }

  checkAgain(): void {
    this.view.dispatch({ effects: recheck.of(null) });
  }
}
