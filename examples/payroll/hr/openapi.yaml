openapi: 3.1.0
info: { title: Staff, version: "1" }
servers:
  - url: http://hr:8080/v1
paths:
  /employees:
    get:
      operationId: listEmployees
      summary: Everyone on the staff.
      responses:
        "200": { description: The staff. }
  /employees/{id}/leave:
    get:
      operationId: getLeave
      summary: Days of unpaid leave this month.
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer } }
      responses:
        "200": { description: A number of days. }
