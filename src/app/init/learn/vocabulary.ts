// What a line does decides whether it can be a signal. Its words choose among those that can.
const MEANINGS = {
  ready: [
    /\bready\b/i,
    /\b(?:start-?up|initiali[sz]ation) (?:complete|finished|done)|\b(?:accepting|serving)\b/i,
    /\b(?:listening|started|online)\b/i,
  ],
  peerLost: [
    /\b(?:lost|dead|down|left|gone)\b/i,
    /\b(?:disconnected|closed|unreachable|inactive|suspect\w*)\b/i,
  ],
  peerUp: [/\b(?:joined|established|connected|up|alive|back)\b/i, /\b(?:created|active|member|reachable)\b/i],
  leader: [
    /\b(?:bec[ao]me|becoming|entering|am|self|now|promoted)\b.*\b(?:leader|master|primary|coordinator)\b/i,
    /\b(?:leader|leadership|leading|master|primary|coordinator|elected|took over|taking over)\b/i,
  ],
} as const;

const DENIAL = /\b(?:not?|cannot|never|waiting|failed|lost|skipp\w+|stepp\w+|follow\w*)\b/i;

/** What a follower says of its leader. */
const OF_ANOTHER = /\b(?:replica|standby|secondary|backup|slave|from (?:the )?(?:leader|primary|master))\b/i;
/** With this, the words before it are about what the node was. */
const PROMOTION = /.*(?:\b(?:from|state|role|self)\b.* to|[-=]+>) (?=(?:leader|leading|primary|master)\b)/i;

/** How clearly a pattern's words say this, from 0 for not at all. */
export function clarity(signal: keyof typeof MEANINGS, pattern: string): number {
  const bare = pattern.replace(/\\[sSd]\+|\{[\w.]+\}/g, " ");
  // A sentence before the one that counts denies nothing of it.
  const words =
    signal === "leader" ? bare.replace(/^.*\\\. (?=\p{Lu})/u, "").replace(PROMOTION, "became ") : bare;
  if (signal === "leader" && OF_ANOTHER.test(words)) return 0;
  if (signal !== "peerLost" && DENIAL.test(words)) return 0;
  const at = MEANINGS[signal].findIndex((meaning) => meaning.test(words));
  return at < 0 ? 0 : MEANINGS[signal].length - at;
}
