// One run of one match, as a viewer holds it.

/** What stays true of a point when a later message restates the score after it. */
function playOf({ server, winner, detail, swing, before, after }) {
  return { server, winner, detail, swing, before, after };
}

export class Timeline {
  constructor() {
    /** The match as it stands, or null before it starts. */
    this.latest = null;
    /** The latest update for each `point_no`, with the updates `before` and `after` its point. */
    this.points = [];
    /** Standing alerts by id, oldest first, each with the `update` that raised it. */
    this.alerts = new Map();
    this.bySeq = new Map();
  }

  addUpdate(update) {
    const before = this.latest;
    let replaced = null;
    while (this.points.length && this.points[this.points.length - 1].point_no >= update.point_no) {
      replaced = this.points.pop();
    }
    const restates = !update.winner && replaced && replaced.point_no === update.point_no;
    const play = playOf(restates ? replaced : { ...update, before, after: update });
    this.points.push({ ...update, ...play });
    if (update.cause === "amend" && before) this.correct(before, update);
    this.bySeq.set(update.seq, update);
    this.latest = update;
  }

  /** Earlier updates are not sent again, so mend their names and forget servers now in doubt. */
  correct(before, amended) {
    for (const point of this.points) {
      point.short_names = amended.short_names;
      if (amended.next_server !== before.next_server) point.server = null;
    }
  }

  /** Says whether the alert is new: after a resume, the last ones come again. */
  addAlert(alert) {
    if (this.alerts.has(alert.id)) return false;
    this.alerts.set(alert.id, { ...alert, update: this.bySeq.get(alert.seq) });
    return true;
  }
}
