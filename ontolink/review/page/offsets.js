// The server counts Unicode code points, and JavaScript counts UTF-16 units, of which an emoji takes two.

export class NoteText {
  constructor(string) {
    this.string = string;
    this.units = null;
    if (/[\ud800-\udbff]/.test(string)) {
      this.units = [0];
      for (const character of string) this.units.push(this.units.at(-1) + character.length);
    }
  }

  toUnits(span) {
    return this.units ? span.map((point) => this.units[point]) : span;
  }

  toPoints(range) {
    return this.units ? range.map((unit) => this.units.findIndex((start) => start >= unit)) : range;
  }

  /** The words at a finding's spans. */
  quote(spans) {
    return spans.map((span) => this.string.slice(...this.toUnits(span))).join(" … ");
  }

  /** The span of a range of units, without the spaces and stops at its ends, and widened to whole words. */
  wordsAt(start, end) {
    const inWord = (at) => /[\p{L}\p{N}\p{M}]/u.test(this.string[at] ?? "");
    const atEdge = (at) => /[\s.,;:]/.test(this.string[at]);
    while (start < end && atEdge(start)) start++;
    while (start < end && atEdge(end - 1)) end--;
    if (start === end) return null;
    while (inWord(start) && inWord(start - 1)) start--;
    while (inWord(end - 1) && inWord(end)) end++;
    return this.toPoints([start, end]);
  }
}
