import { createServer } from "node:http";

const orders = [{ id: 1, item: "Teapot" }];

createServer((request, response) => {
  const order = orders.find(({ id }) => request.url === `/v1/orders/${id}`);
  response.end(JSON.stringify({ id: order.id, item: order.item }));
}).listen(8080);
