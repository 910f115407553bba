/** What is wrong with a value or a line. Whoever knows the place adds it. */
export class Damage extends Error {}
