bean:
  bean_rust:
    adviser: Call Amina at the co-operative.
