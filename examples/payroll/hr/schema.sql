CREATE TABLE leave_days (
    employee_id integer NOT NULL REFERENCES employees (id),
    day         date NOT NULL,
    paid        boolean NOT NULL
);
