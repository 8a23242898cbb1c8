#!/bin/sh
echo "The helpdesk is open."
