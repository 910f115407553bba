/** One thing that the doctor has looked at. */
export interface Check {
  /** Something that is `missing` costs only what it says. Something that is `broken` stops the system's runs. */
  readonly state: "ok" | "missing" | "broken";
  readonly subject: string;
  readonly found: string;
  readonly lost?: string;
  readonly remedy?: string;
}
