---
# Locales of one byte for each character are the quickest to generate.
module: community.general.locale_gen
once: cp /etc/locale.gen /var/tmp/sy-locale.gen
finally: mv /var/tmp/sy-locale.gen /etc/locale.gen; locale-gen
setup: printf '# Mine\n\n# nl_BE ISO-8859-1\n# nl_BE@euro ISO-8859-15\n' >/etc/locale.gen; locale-gen
observe: cat /etc/locale.gen; locale -a
ignore: [diff]
cases:
  - {args: {name: nl_BE}, does: changed, excused: [check.changed]}
  - {args: {name: C.UTF-8}, does: ok}
  - {args: {name: nl_BE, state: absent}, does: ok}
  - {args: {name: xx_YY.UTF-8}, does: failed, says: "not available on your system: xx_YY.UTF-8"}
  - {args: {name: [nl_BE@euro, en_IE]}, does: changed, excused: [check.changed], long: true}
  - {args: {name: nl_BE, state: absent}, setup: echo nl_BE ISO-8859-1 >/etc/locale.gen; locale-gen, does: changed,
     excused: [check.changed], long: true}
