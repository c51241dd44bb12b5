// Prints a match point by point, through any break in the connection.
//
//   node watch.mjs ws://127.0.0.1:8765 MATCH_ID        (Node 20: add --experimental-websocket)
//
// `watch` also runs in a browser. A page of another origin adds the viewing token to `query`.

function watch(server, query, onUpdate) {
  const socket = new WebSocket(`${server}/ws?${new URLSearchParams(query)}`);
  let silence = setTimeout(redial, 12000);

  function redial() {
    clearTimeout(silence);
    socket.onmessage = socket.onerror = socket.onclose = null;
    socket.close();
    setTimeout(watch, 500 + 1000 * Math.random(), server, query, onUpdate);
  }

  socket.onerror = socket.onclose = redial;
  socket.onmessage = ({ data }) => {
    // A heartbeat comes every 5 s, so silence means a dead line.
    clearTimeout(silence);
    silence = setTimeout(redial, 12000);
    const frame = JSON.parse(data);
    for (const update of frame.type === "update" ? [frame] : (frame.updates ?? [])) {
      query = { ...query, run: update.run, after: update.seq };
      onUpdate(update);
    }
  };
}

const [server, match] = process.argv.slice(2);
watch(server, { match }, (u) => {
  const score = `${u.sets1}-${u.sets2} ${u.games1}-${u.games2} ${u.points1}-${u.points2}`;
  console.log(`${score} ${Math.round(100 * u.p_match)}%`);
  if (u.match_winner) process.exit();
});
