// Sets a line of plain symbols as mathematics. rlcore/core/update.py says how they are written.

import { element } from "../../common/dom.js";

// A script, a word, one letter with its primes, or anything else.
const PIECES = /([_^])(?:\{([^}]*)\}|([A-Za-z]+|\d+|.))|([A-Za-z]{2,})|([A-Za-zα-ω]\p{M}*′*)|(.)/gu;
export const ROLES = { s: "state", a: "state", "s′": "next", "a′": "next" };

export function typeset(text) {
  return [...text.matchAll(PIECES)].map(([, script, group, single, word, letter, other]) => {
    if (script) return element(script === "_" ? "sub" : "sup", "", {}, ...typeset(group ?? single));
    if (letter) return element("var", ROLES[letter] ? `rl-role-${ROLES[letter]}` : "", {}, letter);
    return word ?? (other === "Σ" || other === "Π" ? element("span", "rl-large", {}, other) : other);
  });
}

export const maths = (text, className = "") => element("span", `rl-maths ${className}`, {}, ...typeset(text));
