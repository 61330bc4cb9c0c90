#!/bin/sh
# The application: its page shows the release and the orders, or an error if the database does not answer.
mkdir -p /www/cgi-bin
cat >/www/cgi-bin/index.cgi <<'PAGE'
#!/bin/sh
if orders=$(wget -T 1 -qO- "http://shop:$PASSWORD@$DB_HOST/orders"); then
  printf 'Content-Type: text/plain\r\n\r\nrelease %s\n%s\n' "$RELEASE" "$orders"
else
  printf 'HTTP/1.0 503 No database\r\n\r\n'
fi
PAGE
chmod +x /www/cgi-bin/index.cgi
echo "release $RELEASE uses the database at $DB_HOST"
exec httpd -f -h /www
