import { getCapsule, services } from "@example/runtime";

export async function issue(order) {
  const total = order.amount + (await getCapsule("tax").sales_tax(order.amount));
  await services.require("reports").book("sales", total);
  return { order: order.id, total };
}
