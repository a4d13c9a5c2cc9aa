# Model-written, and not reviewed by an agronomist or a native speaker.
name: Español
months: [ene, feb, mar, abr, may, jun, jul, ago, sept, oct, nov, dic]

# No verb agrees with {diseases}, which is one name or several.
say:
  date: "{day} {month} {year}"
  date_and_time: "{date}, {time}"
  list: "{others} y {last}"
  found: se detectó la presencia de {diseases}
  possible: posible presencia de {diseases}, sin confirmar
  healthy: el cultivo se ve sano
  was_healthy: el cultivo se ha visto sano
  camera_failed: la cámara no funciona
  model_failed: el modelo no funciona
  only_alarms: el modelo no conoce las hojas sanas, así que no puede saber si el cultivo está enfermo
  no_picture_yet: aún no hay ninguna foto útil
  no_picture_since: ninguna foto útil desde entonces
  simulated: simulación
  confirmed: se confirmó la presencia de {diseases}
  spreading: aumenta la presencia de {diseases}
  cleared: ya no se ven señales de {diseases}
  blind: un día sin fotos útiles; revise la cámara

crops:
  apple: manzano
  bean: frijol
  coffee: café
  rice: arroz
  sunflower: girasol
  tomato: tomate

advice:
  any:
    healthy:
      name: sano
      what: La foto no muestra ninguna enfermedad que este equipo conozca. No puede ver las raíces, otras hojas ni otras enfermedades.
      confirm: Mire las dos caras de hojas viejas y nuevas, en plantas de varias partes de la parcela.
      now:
        - Esta foto no da motivo para fumigar.
        - Recorra la parcela cada semana y también después de las lluvias.
      adviser: Llame a un técnico si las plantas se marchitan, amarillean o dejan de crecer, aunque en las fotos se vean sanas.
    unsure:
      name: resultado dudoso
      what: El equipo no puede saber si la hoja está sana ni qué tiene.
      confirm: Mire las dos caras de la hoja y compárela con hojas de otras plantas.
      now:
        - Tome otra foto de una sola hoja, que llene la imagen, de día pero sin sol directo.
        - Pruebe con dos o tres hojas más que tengan marcas claras.
        - No fumigue solo por esta foto.
      adviser: Si las marcas avanzan y el resultado sigue dudoso, consulte a un técnico. Puede ser un problema que el equipo no conoce.
    no_leaf:
      name: no se ve una hoja
      what: La foto no parece una hoja del cultivo que este equipo conoce.
      confirm: Compruebe que la foto muestra una hoja y que es del cultivo correcto para este equipo.
      now:
        - Acérquese hasta que una hoja llene casi toda la imagen.
        - Procure que no salgan manos, suelo ni cielo.
        - Si la cámara es fija, quite lo que tape el lente y vuelva a apuntarla a las hojas.
      adviser: Si las fotos claras de una hoja dañada siguen dando este resultado, muestre la planta a un técnico.
    poor_image:
      name: foto de mala calidad
      what: La foto no es lo bastante clara. No dice nada sobre la salud de la planta.
      confirm: Mire la foto. Deben verse las venas de la hoja.
      now:
        - Limpie el lente con un paño suave y seco.
        - Repita la foto de día, sin sol directo y sin mover la cámara.
      adviser: Si todas las fotos salen mal, pida a quien instaló el equipo que lo revise.
    dark:
      name: foto demasiado oscura
      what: Hay muy poca luz para evaluar la hoja. En una cámara fija es normal de noche.
      confirm: Mire la foto. Debe verse el color real de la hoja.
      now:
        - Tome la foto de día, con la luz a su espalda. El flash o una linterna cambian los colores.
        - Compruebe que nada tapa el lente.
      adviser: Si las fotos salen oscuras también de día, pida a quien instaló el equipo que lo revise.
    overexposed:
      name: foto con demasiada luz
      what: La luz fuerte borró los colores de la hoja.
      confirm: Busque en la foto zonas blancas o brillantes sobre la hoja.
      now:
        - Dé sombra a toda la hoja con su cuerpo o un sombrero y apague el flash.
        - No apunte la cámara hacia el sol. Si es fija, póngale una visera pequeña.
      adviser: Si las fotos salen muy claras también a la sombra, pida a quien instaló el equipo que lo revise.
    blurred:
      name: foto borrosa
      what: La foto no es lo bastante nítida para mostrar manchas pequeñas.
      confirm: Mire la foto. Las venas y el borde de la hoja deben verse nítidos.
      now:
        - Limpie el polvo y las gotas del lente.
        - Mantenga quietas la cámara y la hoja. En el teléfono, toque la hoja para enfocar y aléjese un poco si sigue borrosa.
        - Si la cámara es fija, apriete el soporte y revise el enfoque.
      adviser: Si todas las fotos salen borrosas, pida a quien instaló el equipo que lo revise.
    too_small:
      name: foto demasiado pequeña
      what: La foto tiene muy poco detalle para evaluarla.
      confirm: Compruebe si es una miniatura o un recorte de una foto más grande.
      now:
        - Use la foto original, no una miniatura ni una copia de un chat.
        - Acérquese en vez de usar el zoom y elija un tamaño de foto mayor en los ajustes de la cámara.
      adviser: Si las fotos de la cámara fija son muy pequeñas, pida a quien instaló el equipo que lo revise.

  bean:
    angular_leaf_spot:
      name: mancha angular
      what: Un hongo que mancha hojas y vainas con tiempo cálido y húmedo. Sobrevive en la semilla y en los rastrojos de frijol.
      confirm: Busque manchas grises o marrones de bordes rectos, limitadas por las venas. Con humedad tienen pelitos oscuros por debajo.
      now:
        - No entre al frijolar mientras esté mojado. Riegue el suelo, no las hojas.
        - Si hay pocas hojas manchadas, quítelas y entiérrelas lejos de la parcela. Deshierbe para que pase el aire.
        - Después de la cosecha, entierre bien los rastrojos. No guarde semilla de plantas enfermas.
        - Siembre aquí maíz u otro cereal durante dos años; luego use semilla sana de una variedad resistente.
        - Si sigue avanzando cerca de la floración, pregunte a un técnico si conviene un fungicida autorizado. Siga la etiqueta.
      adviser: Llame a un técnico si las manchas salen antes de la floración o durante ella, llegan a las vainas o hacen caer las hojas.
    bean_rust:
      name: roya del frijol
      what: Un hongo que viaja con el viento. Avanza con tiempo templado, cuando el rocío o la lluvia mojan las hojas durante horas.
      confirm: Busque bajo la hoja puntos abultados de color marrón rojizo, a menudo con un borde amarillo. Dejan en el dedo un polvo como óxido.
      now:
        - Riegue el suelo, no las hojas, y no entre al frijolar mientras esté mojado.
        - Si son pocas hojas, recójalas en una bolsa y entiérrelas. Deshierbe y arranque los frijoles que nacen solos.
        - Después de la cosecha, entierre bien los rastrojos y limpie las estacas.
        - Siembre aquí otro cultivo durante dos años. Elija una variedad resistente y no siembre junto a frijoles más viejos.
        - Si avanza antes de que se llenen las vainas, pregunte a un técnico si conviene un fungicida autorizado. Siga la etiqueta.
      adviser: Llame a un técnico si la roya sale antes de la floración o durante ella, o llega a muchas plantas en una semana. Cerca de la cosecha hace poco daño.

  coffee:
    miner:
      name: minador de la hoja del café
      what: La larva de una polilla diminuta, que come dentro de la hoja. Es peor con tiempo caliente y seco. Los fungicidas no le hacen nada.
      confirm: Busque manchas secas y marrones cuya piel de arriba se despega. Dentro hay granitos oscuros o larvas pequeñas y pálidas.
      now:
        - Abra algunas manchas. Si están vacías, el daño es viejo y no necesita tratamiento.
        - En plántulas y cafetos jóvenes, aplaste las larvas dentro de las manchas.
        - Cubra el suelo con hojarasca para guardar la humedad y mantenga algo de sombra.
        - Conserve plantas con flores para las avispas que matan al minador. Los insecticidas que matan a esas avispas pueden empeorar el ataque.
      adviser: Llame a un técnico si hay larvas vivas en más de una de cada diez hojas, aproximadamente, o si caen hojas, y antes de usar cualquier insecticida.
    rust:
      name: roya del café
      what: Un hongo que llevan el viento, la lluvia y los trabajadores. Hace caer las hojas y reduce esta cosecha y la siguiente.
      confirm: Busque manchas amarillas encima de la hoja, con un polvo anaranjado por debajo que se desprende al frotarlo.
      now:
        - Revise cafetos de todo el lote y cuente cuántas hojas de cada cien tienen polvo. Trabaje los surcos enfermos al final, cuando estén secos.
        - Deshierbe, pode las ramas apretadas y aclare el exceso de sombra para que las hojas se sequen antes.
        - Abone bien los cafetos, sobre todo en años de mucha carga.
        - Al renovar, pregunte qué variedades siguen resistiendo la roya en su zona.
        - Pregunte a un técnico por un producto de cobre autorizado al empezar las lluvias. Protege las hojas sanas, pero no cura las enfermas. Siga la etiqueta.
      adviser: Llame a un técnico si más de unas cinco hojas de cada cien tienen polvo, si caen hojas o si se enferma una variedad resistente.
    phoma:
      name: mancha de phoma
      what: Un hongo de lugares fríos, húmedos y con viento. Entra en hojas y brotes tiernos por heridas pequeñas.
      confirm: Busque manchas marrón oscuro o negras en el borde de las hojas nuevas, que se encorvan. Las puntas de los brotes pueden ennegrecerse y morir.
      now:
        - Con tiempo seco, corte las puntas muertas hasta la madera sana y entiérrelas. Limpie la herramienta entre un cafeto y otro.
        - Proteja las plántulas y siembre una barrera rompevientos del lado del viento frío.
        - Evite el exceso de nitrógeno, que produce brotes blandos.
        - Si vuelve en cada época fría, pregunte a un técnico por un fungicida autorizado cerca de la floración. Siga la etiqueta.
      adviser: Llame a un técnico si mueren muchos brotes o se ponen negros las flores y los frutos tiernos. Otras enfermedades graves se parecen.
    cercospora:
      name: mancha de hierro
      what: Un hongo (Cercospora) que ataca sobre todo al café mal nutrido, falto de agua o a pleno sol.
      confirm: Busque manchas redondas y marrones con centro gris claro y borde amarillo, sin polvo anaranjado. Los frutos pueden tener manchas oscuras y hundidas.
      now:
        - Cubra el suelo con hojarasca, deshierbe y, si puede, riegue el suelo en tiempo seco.
        - Dé algo de sombra a las plántulas y a los cafetos expuestos, y separe las plántulas para que pase el aire.
        - Abone con compost o estiércol bien descompuesto. Un análisis de suelo indica si falta nitrógeno o potasio.
        - Si aun así avanza, pregunte a un técnico por un producto de cobre autorizado. Siga la etiqueta.
      adviser: Llame a un técnico si hay frutos manchados, porque la antracnosis del fruto se parece, o si las plántulas pierden las hojas.

  apple:
    scab: {name: sarna del manzano}
    rust: {name: roya del manzano}
    frog_eye_leaf_spot: {name: mancha ojo de rana}
    powdery_mildew: {name: oídio del manzano}
    complex: {name: daños mixtos en la hoja}
    multiple_diseases: {name: varias enfermedades}
  tomato:
    early_blight: {name: tizón temprano}
    late_blight: {name: tizón tardío}
    leaf_miner: {name: minador de la hoja del tomate}
    spotted_wilt_virus: {name: virus del bronceado del tomate}
    nitrogen_deficiency: {name: deficiencia de nitrógeno}
    potassium_deficiency: {name: deficiencia de potasio}
    magnesium_deficiency: {name: deficiencia de magnesio}
  sunflower:
    downy_mildew: {name: mildiu del girasol}
    gray_mold: {name: moho gris}
    leaf_scars: {name: cicatrices en las hojas}
  rice:
    bacterial_leaf_blight: {name: tizón bacteriano del arroz}
    brown_spot: {name: mancha parda del arroz}
    leaf_smut: {name: carbón de la hoja del arroz}
    leaf_blast: {name: piricularia del arroz}
    hispa: {name: daño por hispa del arroz}

page:
  tab_crops: Cultivos
  tab_check: Revisar hoja
  tab_settings: Ajustes
  live: En vivo
  not_live: Sin conexión
  back: Atrás
  close: Cerrar
  save: Guardar
  saved: Guardado.
  remove: Quitar
  show_more: Ver más
  try_again: Intentar de nuevo
  search: Buscar un equipo
  just_now: hace un momento
  time_unknown: hora desconocida
  clock_wrong: reloj sin ajustar

  standing_diseased: Hay enfermedad
  standing_possible: Posible enfermedad
  standing_healthy: Sano
  standing_unknown: No se sabe
  standing_camera: La cámara no funciona
  standing_stopped: No está revisando
  standing_blind: No ve el cultivo
  standing_offline: Desconectado
  standing_silent: No responde
  standing_no_connection: Sin conexión
  tally_diseased: Enfermos
  tally_doubt: Por revisar
  tally_absent: Sin contacto
  tally_healthy: Sanos
  hint_absent: No se sabe cómo está el cultivo ahora. Revise la corriente y la red del equipo.
  hint_no_connection: No se sabe cómo está el cultivo ahora.
  hint_camera: La cámara no da fotos. Revise su cable.
  hint_stopped: El equipo no tiene un modelo que funcione, o su memoria está llena. Avise a quien lo instaló.
  hint_blind: Un día sin fotos útiles. Limpie el lente y vuelva a apuntar la cámara.
  hint_paused: De noche no se toman fotos.
  last_heard: "Último contacto:"
  no_devices: Ningún equipo se ha conectado todavía. Cada uno aparece aquí en cuanto lo haga.
  no_broker: La central no alcanza a los equipos. Reintentando…
  fault_unwritable: La central no puede guardar en su disco, que puede estar lleno. Las tarjetas siguen al día.
  fault_damaged: Un archivo de la central se dañó y se apartó. Pueden faltar registros.
  fault_newer: Los archivos de la central son de un leafedge más nuevo. No se guarda nada hasta actualizarla.

  latest_picture: Última foto
  last_picture: Última foto
  waiting_for_picture: Esperando la primera foto
  picture: La foto
  no_picture: Sin foto
  simulated: "Simulación: hojas dibujadas"
  heat_map: Marcas
  leaf_healthy: Esta hoja se ve sana
  leaf_was_healthy: No se vio enfermedad
  leaf_unsure: No está claro
  leaf_no_leaf: No se ve ninguna hoja
  leaf_poor_image: Foto de mala calidad
  sure: "{percent} % de certeza"
  spread: cerca del {percent} % de las hojas a la vista
  what_to_do: Qué hacer

  advice_on: "Consejo: {name}"
  advice_confirm: Cómo confirmarlo
  advice_now: Qué hacer ahora
  advice_adviser: Cuándo llamar a un técnico
  advice_none: Aún no hay consejos sobre esto. Muestre la planta a un técnico.
  advice_in_english: Este consejo solo está en inglés.
  advice_caution: Los consejos incluidos los escribió un modelo de IA, y ningún agrónomo los ha revisado.

  alerts: Alertas
  alert_confirmed: "Se confirmó: {diseases}"
  alert_spreading: "Se extiende: {diseases}"
  alert_cleared: "Ya no se ve: {diseases}"
  alert_blind: Un día sin fotos útiles
  seen: Visto
  treated: Tratado
  reach_page_only: No llega ninguna alerta a este teléfono con esta página cerrada o la pantalla apagada.
  reach_ntfy: Con esta página cerrada, las alertas solo llegan a este teléfono si su app ntfy sigue el tema de la finca.
  reach_failing: No llega ninguna alerta con esta página cerrada, porque ntfy está fallando ({error}).
  ntfy_server: Servidor ntfy
  ntfy_topic: Tema
  test_alert: Enviar una alerta de prueba
  test_message: Esta es una alerta de prueba.
  test_page_only: La prueba solo sonó en esta página. Para recibir alertas con la página cerrada, el dueño puede configurar ntfy.
  test_sent: Enviada. Si la app ntfy no mostró nada, las alertas no llegan a este teléfono.
  push_silent: Sin contacto con {devices}. Revise la corriente y la red.
  push_back: "De nuevo en contacto: {devices}."

  is_this_right: ¿Es correcto?
  right: Correcto
  wrong: Incorrecto
  what_is_it: ¿Qué es?
  you_said: "Usted dijo: {answer}"
  change: Cambiar
  undo: Deshacer
  answer_healthy: Sana
  answer_several: Varias enfermedades…
  answer_other: Otra cosa

  check_now: Revisar ahora
  captured: Se tomó una foto nueva.
  aim: Apuntar la cámara
  aim_hint: Llene la imagen de hojas y deje fuera el cielo. Estas imágenes no se guardan ni generan alertas.
  aim_leaf: Se ven hojas
  aim_sharp: Enfocada
  aim_soft: "Poco nítida: ajuste el enfoque"
  aim_near: Las hojas se ven bastante grandes
  aim_far: "Las hojas se ven pequeñas: acérquela"
  aim_paused: La vista en vivo está en pausa.
  spots: Ignorar un punto
  spots_hint: Toque lo que confunde a la cámara, como una pinza o una etiqueta. Toque un círculo para quitarlo.
  spots_size: Tamaño del círculo
  spots_most: Puede haber {count} círculos como máximo.
  spots_caution: Una enfermedad real dentro de un círculo no se verá. Quite los círculos si la cámara se mueve.
  collected: Etiquetar fotos
  collected_left: "Quedan: {count}"
  collected_done: No hay más fotos recogidas.
  previous: Anterior
  skip: Saltar
  start_again: Desde el inicio

  trend_hours: Las últimas 24 horas
  trend_days: Los últimos 14 días
  trend_diseased: Enfermedad
  trend_healthy: Sin enfermedad
  trend_declined: Dudosas
  history: Historial
  whole_history: Todas las fotos
  all_pictures: Todas
  diseased_only: Con enfermedad
  no_history: Todavía no hay fotos de este tipo.
  about: Este equipo
  about_name: Nombre
  about_camera: Cámara
  about_interval: Una foto cada
  about_unreadable: Fotos ilegibles
  about_temperature: Temperatura
  about_disk: Espacio libre
  about_model: Modelo
  about_version: Versión
  forget: Quitar este equipo
  forget_sure: ¿Quitar {name} de esta página? Volverá si se conecta de nuevo.

  crop: Cultivo
  check_hint: Llene la foto con una sola hoja, con luz de día pero sin sol directo.
  check_several: Hasta seis hojas de una misma planta dan una respuesta más segura.
  check_private: Una foto solo se guarda si usted dice si la respuesta es correcta, y nunca con su ubicación.
  take_photo: Tomar una foto
  choose_photos: Elegir fotos
  add_leaf: Añadir otra hoja
  new_plant: Otra planta
  checking: Revisando…
  this_leaf: Esta hoja
  leaves_together: "{count} hojas en conjunto"
  no_checker: No hay contacto con ningún equipo, así que ahora no se puede revisar una hoja.

  language: Idioma
  theme: Pantalla
  theme_auto: Automática
  theme_light: Clara
  theme_dark: Oscura
  downloads: Registros
  download_history: Descargar el historial (CSV)
  download_photos: Descargar fotos etiquetadas ({count})
  phones: Teléfonos vinculados
  this_phone: Este teléfono
  phone_seen: "Último uso: {day}"
  revoke_sure: ¿Quitarle a {name} el acceso a esta página?
  invite: Vincular otro teléfono
  invite_name: ¿De quién es el teléfono? (opcional)
  invite_how: Escanee esto con el otro teléfono, o abra {page} en él y escriba el código. Sirve una vez, durante {minutes} minutos.
  pair_title: Vincule este teléfono
  pair_how: "Escanee el código QR de Ajustes en un teléfono ya vinculado, o el de esta orden en la central:"
  pair_type: O escriba el código
  pair: Vincular
  pairing: Vinculando…

  error_no_hub: Este teléfono no alcanza la central. Revise que esté en el wifi de la finca.
  error_not_paired: Este teléfono no está vinculado.
  error_wrong_code: Ese código es incorrecto, ya se usó o venció. Pida uno nuevo.
  error_too_many_phones: Hay demasiados teléfonos vinculados. Quite uno primero.
  error_no_lan: La central no está abierta a teléfonos. Su dueño puede abrirla con hub.host en la configuración.
  error_too_many_pages: Hay demasiadas páginas abiertas en la central. Cierre una.
  error_too_often: Demasiados intentos. Espere un minuto y vuelva a intentarlo.
  error_other_site: Esa solicitud no vino de esta página.
  error_bad_request: La central no entendió la solicitud. Vuelva a cargar la página.
  error_offline: El equipo está desconectado.
  error_no_answer: El equipo no respondió. Intente de nuevo.
  error_device: El equipo no pudo hacerlo.
  error_gone: La central ya no lo tiene.
  error_no_photo: La central no tiene esta foto y no puede obtenerla del equipo.
  error_no_model: El equipo no tiene un modelo que funcione.
  error_other_model: El modelo del equipo cambió y no conoce esa respuesta.
  error_labels_full: Las fotos etiquetadas llenaron su espacio. El dueño puede aumentar hub.disk_mb.
  error_storage: La central no pudo usar su disco, que puede estar lleno.
  error_too_large: Esa foto es demasiado grande. Tome una más pequeña.
  error_not_a_photo: Ese archivo no es una foto, o está dañado.
  error_too_many_photos: Solo se pueden revisar seis hojas a la vez.
