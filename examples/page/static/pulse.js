// A hidden tab gets no display frames, and its timers run once a second. A worker's timers keep their pace.
// A pulse waits until the page has answered the last, or on a slow machine they would queue up in front of the datagrams.
let answered = true;
onmessage = () => (answered = true);
setInterval(() => {
  if (answered) postMessage(null);
  answered = false;
}, 1000 / 60);
