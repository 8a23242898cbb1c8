CREATE TABLE departments (
    id   integer PRIMARY KEY,
    name text NOT NULL
);

CREATE TABLE employees (
    id            integer PRIMARY KEY,
    department_id integer NOT NULL REFERENCES departments (id),
    full_name     text NOT NULL,
    salary        numeric NOT NULL
);
