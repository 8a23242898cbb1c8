CREATE TABLE payslips (
    employee_id integer NOT NULL,
    month       date NOT NULL,
    band_id     integer REFERENCES tax_bands (id),
    net         numeric NOT NULL,
    FOREIGN KEY (employee_id) REFERENCES employees (id)
);
