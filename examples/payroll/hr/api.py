"""The staff API."""

from fastapi import FastAPI
from runtime import database

app = FastAPI(root_path="/v1")


@app.get("/employees")
def everyone():
    return database.rows("SELECT id, full_name, salary FROM employees")


@app.get("/employees/{employee_id}/leave")
def unpaid_days(employee_id: int):
    return database.value("SELECT count(*) FROM leave_days WHERE employee_id = %s AND NOT paid", employee_id)
