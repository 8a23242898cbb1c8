"""The monthly pay run."""

import httpx
from runtime import database, get_capsule

from .proration import prorated

STAFF_API = "http://hr:8080/v1"


def pay_everyone():
    rates = get_capsule("tax")
    for employee in httpx.get(f"{STAFF_API}/employees").json():
        unpaid_days = httpx.get(f"{STAFF_API}/employees/{employee['id']}/leave").json()
        gross = prorated(employee["salary"], unpaid_days)
        net = gross - rates.withholding(gross)
        database.run("INSERT INTO payslips (employee_id, month, net) VALUES (%s, now(), %s)", employee["id"], net)


if __name__ == "__main__":
    pay_everyone()
