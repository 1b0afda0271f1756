"""Ways to explain a symptom, named as a playbook's `method` names them."""
