// A match at a glance: where it is, the score, and who is likely to win.

import { el, fill } from "../dom.js";
import { badges, flags } from "../site.js";
import { chanceBar } from "./chance.js";
import { scoreboard } from "./scoreboard.js";
import { placeText } from "./words.js";

export function matchSummary({ fullNames }) {
  const heading = el("div", { class: "summary-heading" });
  const board = el("div");
  const bar = chanceBar("Win chance");
  const node = el("div", { class: "summary" }, heading, board, bar.node);
  let previous = null;

  function show(update, isStalled) {
    const note = update.status === "live" ? update.tiebreak && "Tiebreak" : update.status_reason;
    const place = [note, placeText(update)].filter(Boolean).join(" · ");
    fill(heading, badges(update, isStalled), el("span", { class: "place" }, place), flags(update));
    fill(board, scoreboard(update, { previous, fullNames }));
    bar.node.hidden = update.status === "unfinished";
    bar.show(update, update.p_match);
    previous = update;
  }

  return { node, show };
}
