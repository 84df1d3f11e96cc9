/** What src/web/exports.cc takes. The fields other than `view` are those of the page's form. */
export interface Question {
  view: "report" | "advice" | "static";
  [field: string]: string;
}

/** A dropped file, or pasted text. */
export type Input = File | string;

export interface View {
  verdict: "ok" | "degraded" | "broken" | "unknown";
  /** Everything in it that came from the user is escaped. */
  html: string;
  json: string;
  markdown?: string;
}

export type Answer = View | { error: string };

export interface StaticParts {
  gpus: string;
  drivers: string;
  index: string;
  codes: { name: string; title: string; html: string }[];
}
