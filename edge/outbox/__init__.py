"""Store, then send: the database in which a device's messages wait, and the publisher that sends them."""
