// Follows the gateway's /ws: one match or court in full, or the latest of every match.

import { keepConnected, socketUrl } from "./socket.js";
import { Timeline } from "./timeline.js";

/** `feed.line` is "connecting", "live" or "stale". Only a healthy heartbeat makes it live. */
function followFrames(feed, url, handlers, onChange) {
  const connection = keepConnected({
    url,
    onFrame(frame) {
      if (frame.type === "heartbeat") feed.line = frame.healthy ? "live" : "stale";
      else if (handlers[frame.type]) handlers[frame.type](frame);
      onChange(feed);
    },
    onDown() {
      feed.line = "stale";
      onChange(feed);
    },
  });
  feed.close = connection.close;
  return feed;
}

/**
 * Calls `onChange(feed)` after every frame. `feed.timeline` is the match, `feed.stall` the gap that
 * it waits at, and `feed.news` the last alert that came as it happened rather than in a catch-up.
 */
export function watchMatch({ match, court, delay, token, server }, onChange) {
  const feed = { line: "connecting", timeline: new Timeline(), stall: null, news: null };

  function clear() {
    Object.assign(feed, { timeline: new Timeline(), stall: null, news: null });
  }

  function url() {
    const { latest } = feed.timeline;
    const cursor = latest && { after: latest.seq, run: latest.run, of: court && latest.match_id };
    return socketUrl("ws", { match, court, delay, token, ...cursor }, server);
  }

  const handlers = {
    snapshot({ updates, alerts, stalls }) {
      clear();
      for (const update of updates) feed.timeline.addUpdate(update);
      for (const alert of alerts) feed.timeline.addAlert(alert);
      feed.stall = stalls[0] || null;
    },
    update(update) {
      feed.timeline.addUpdate(update);
      if (feed.stall && update.seq >= feed.stall.seq) feed.stall = null;
    },
    alert(alert) {
      const { timeline } = feed;
      if (timeline.addAlert(alert) && feed.line === "live")
        feed.news = timeline.alerts.get(alert.id);
    },
    withdrawal({ id }) {
      feed.timeline.alerts.delete(id);
      if (feed.news && feed.news.id === id) feed.news = null;
    },
    stalled(stall) {
      feed.stall = stall;
    },
    deleted: clear,
  };
  return followFrames(feed, url, handlers, onChange);
}

/** Calls `onChange(feed)` after every frame. `feed.matches` and `feed.stalls` are keyed by id. */
export function watchAll({ delay, token }, onChange) {
  const feed = { line: "connecting", matches: new Map(), stalls: new Map() };
  const byMatch = (frames) => new Map(frames.map((frame) => [frame.match_id, frame]));

  function forget({ match_id: id }) {
    feed.matches.delete(id);
    feed.stalls.delete(id);
  }

  const handlers = {
    snapshot({ updates, stalls }) {
      Object.assign(feed, { matches: byMatch(updates), stalls: byMatch(stalls) });
    },
    update(update) {
      const stall = feed.stalls.get(update.match_id);
      if (stall && (update.run !== stall.run || update.seq >= stall.seq)) forget(update);
      feed.matches.set(update.match_id, update);
    },
    stalled(stall) {
      feed.stalls.set(stall.match_id, stall);
    },
    deleted: forget,
    expired: forget,
  };
  return followFrames(feed, () => socketUrl("ws", { delay, token }), handlers, onChange);
}
