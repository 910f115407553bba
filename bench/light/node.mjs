// A member of a light cluster: it greets every peer by UDP, and says whom it hears and whom it has stopped hearing.
import { createSocket } from "node:dgram";

const [name, address, peerList, beatText] = process.argv.slice(2);
const BEAT_MS = Number(beatText);
const PATIENCE_BEATS = 5;
const [ip, port] = address.split(":");
const peers = new Map(
  peerList.split(",").flatMap((entry) => {
    const [peer, peerIp, peerPort] = entry.split(/[=:]/);
    return peer ? [[peer, { ip: peerIp, port: Number(peerPort), silentBeats: undefined }]] : [];
  }),
);
const socket = createSocket("udp4");
const greet = (peer) => socket.send(name, peer.port, peer.ip, () => {});

socket.on("message", (message) => {
  const peer = peers.get(String(message));
  if (!peer) return;
  if (peer.silentBeats === undefined) {
    console.log(`peer ${message} joined`);
    greet(peer);
  }
  peer.silentBeats = 0;
});

// Beats are counted, not timed, so a node that was frozen does not take its peers for lost.
function beat() {
  for (const [peerName, peer] of peers) {
    greet(peer);
    if (peer.silentBeats === undefined || ++peer.silentBeats <= PATIENCE_BEATS) continue;
    peer.silentBeats = undefined;
    console.log(`peer ${peerName} lost`);
  }
}

socket.bind(Number(port), ip, () => {
  console.log("listening");
  beat();
  setInterval(beat, BEAT_MS);
});
process.on("SIGTERM", () => process.exit(0));
