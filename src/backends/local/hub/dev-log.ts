// Each node's `/dev/log`. Node.js has no datagram sockets in the file system, so one small Perl program holds them all.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { type Deferred, deferred } from "../../../base/deadline.js";

export const LOG_SOCKET = "log";

// It carries out each order after it has passed on all that had been sent before, and then says "done".
const RECEIVER = String.raw`use Socket; $| = 1; my (%socket, $orders);
for (;;) {
  my $ready = ""; vec($ready, $_, 1) = 1 for 0, map { fileno $_ } values %socket;
  select($ready, undef, undef, undef);
  if (vec($ready, 0, 1)) { sysread(STDIN, $orders, 65536, length $orders) or exit }
  for my $node (keys %socket) {
    for (1 .. 1000) {
      defined recv($socket{$node}, my $message, 1 << 18, MSG_DONTWAIT) or last;
      print "$node ", unpack("H*", $message), "\n";
    }
  }
  while ($orders =~ s/^(\w+) ?(\S*) ?(.*)\n//) {
    my ($order, $node, $folder) = ($1, $2, $3);
    delete $socket{$node};
    if ($order eq "open") {
      chdir $folder and socket($socket{$node}, PF_UNIX, SOCK_DGRAM, 0) and
        bind($socket{$node}, pack_sockaddr_un("${LOG_SOCKET}")) and chmod 0666, "${LOG_SOCKET}" or die "$!\n";
    }
    print "done\n";
  }
}`;

export class DevLog {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly orders: Deferred<void>[] = [];
  private hasEnded = false;

  constructor(onMessage: (node: string, message: Buffer) => void) {
    this.child = spawn("perl", ["-e", RECEIVER], { env: { PATH: process.env.PATH } });
    this.child.stdin.on("error", () => {});
    createInterface({ input: this.child.stdout }).on("line", (line) => {
      const [node = "", hex] = line.split(" ");
      if (hex === undefined) this.orders.shift()?.resolve();
      else onMessage(node, Buffer.from(hex, "hex"));
    });
    this.child.on("close", () => {
      this.hasEnded = true;
      for (const order of this.orders.splice(0))
        order.reject(new Error("the receiver of /dev/log has ended"));
    });
  }

  /** Makes the node's socket in this folder. */
  open(node: string, folder: string): Promise<void> {
    return this.order(`open ${node} ${folder}`);
  }

  /** Resolves once all that nodes have sent so far has been passed on. */
  drain(): Promise<void> {
    return this.order("drain");
  }

  close(node: string): Promise<void> {
    return this.order(`close ${node}`);
  }

  private order(line: string): Promise<void> {
    if (this.hasEnded) return Promise.reject(new Error("the receiver of /dev/log has ended"));
    const done = deferred();
    this.orders.push(done);
    this.child.stdin.write(`${line}\n`);
    return done.promise;
  }
}
