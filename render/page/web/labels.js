// Words the scenarios for a narrow list, so that what tells one from another is in sight.

/** @typedef {{title: string, parameters: string, owner: string}} Label */

/**
 * Splits a test's name into its class, its own name and its parameters, so that the distinctive part can come first.
 * @param {Scenario} scenario
 * @returns {Label}
 */
function splitName({ kind, name }) {
  if (kind !== "test") return { title: name, parameters: "", owner: "" };
  const [, stem = name, parameters = ""] = /^([\w$.:]+) ?([[(].*\w.*)$/.exec(name) ?? [];
  const [, owner = "", title = stem] = /^(\w[\w$]*)(?:\.|::|\/)(.+)/.exec(stem) ?? [];
  return { title, parameters, owner };
}

/**
 * Replaces a long common prefix with an ellipsis, in labels that would otherwise look the same in the list.
 * @param {Label[]} labels
 * @param {"title" | "parameters"} field
 * @param {number} inSight how many characters of the field are sure to be seen
 */
function elideShared(labels, field, inSight) {
  const lead = 4;
  for (const alike of Map.groupBy(labels, (label) => label[field].slice(0, inSight)).values()) {
    const texts = alike.map((label) => label[field]).sort();
    const [first = "", last = ""] = [texts[0], texts.at(-1)];
    if (first === last) continue;
    let shared = inSight;
    while (first[shared] === last[shared]) shared++;
    // The word in which they part is kept whole if its start is short.
    const cut = shared - (/(?<![a-z\d])[a-z\d]{0,6}$/i.exec(first.slice(0, shared))?.[0].length ?? 2);
    for (const label of alike) label[field] = `${label[field].slice(0, lead)}…${label[field].slice(cut)}`.toWellFormed();
    elideShared(alike, field, inSight);
  }
}

/** Maps each scenario to its shortened label for the list. @param {Scenario[]} all */
export function labelsOf(all) {
  const labels = new Map(all.map((scenario) => [scenario, splitName(scenario)]));
  for (const cases of Map.groupBy(labels.values(), ({ title, owner }) => `${owner} ${title}`).values())
    elideShared(cases, "parameters", 14);
  for (const siblings of Map.groupBy(labels.values(), ({ owner }) => owner).values()) elideShared(siblings, "title", 22);
  return labels;
}
