image: registry.example.com/shop/newsletter
replicas: 1
sender: news@example.com
