#!/bin/sh
# The database: it serves its orders to those who know the password.
touch /data/orders
echo "/:shop:$PASSWORD" >/tmp/httpd.conf
exec httpd -f -h /data -c /tmp/httpd.conf
