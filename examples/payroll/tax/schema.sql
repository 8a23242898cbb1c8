CREATE TABLE tax_bands (
    id    integer PRIMARY KEY,
    floor numeric NOT NULL,
    rate  numeric NOT NULL
);
