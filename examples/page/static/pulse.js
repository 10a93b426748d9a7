// A hidden tab gets no display frames, and its timers run once a second. A worker's timers keep their pace.
setInterval(() => postMessage(null), 1000 / 60);
