// Usage: node server.js [PORT]. Then: curl 'localhost:8080/?item=tea&count=2'
import { createServer } from "node:http";
import { Shop } from "./shop.js";

const shop = new Shop("ledger.txt");

const server = createServer(async (request, response) => {
  const query = new URLSearchParams(request.url.split("?")[1]);
  const { status, text } = await shop.order(query.get("item"), Number(query.get("count") ?? 1));
  response.statusCode = status;
  response.end(`${text}\n`);
});

server.listen(Number(process.argv[2] ?? 8080), "127.0.0.1", () => {
  console.log(`listening on localhost:${server.address().port}`);
});
